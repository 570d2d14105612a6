schema: 1
summary: The library through which debuggers control AMD GPUs
homepage: https://github.com/ROCm/ROCdbgapi
license: MIT
aliases: [amd-dbgapi, rocm-dbgapi]
debian: {runtime: [librocm-dbgapi0], dev: [amd-dbgapi-dev]}
runtime-needs: [comgr]
build-depends: [cmake, pci.ids]
cmake:
  options: {CMAKE_INSTALL_LIBDIR: lib}
outputs: [include/amd-dbgapi/amd-dbgapi.h, lib/librocm-dbgapi.so]
versions:
  "6.4.3":
    source:
      url: pool/main/r/rocdbgapi/rocdbgapi_6.4.3.orig.tar.gz
      sha256: 3f0df9d1f350cd6d88ddd41c2e574e4f385c109fcc1524b1de3bd69fce05f5b6
    needs: [comgr, rocr-runtime]
    build-depends: [cmake]
    cmake:
      options:
        CMAKE_CXX_FLAGS: -Wno-error=sfinae-incomplete  # new in GCC 16, and the build has -Werror
  "7.2.3":
    source:
      url: https://github.com/ROCm/ROCdbgapi/archive/rocm-7.2.3.tar.gz
      sha256: 746c3c5d0e64fcdad5ec99a47d2be719656c2f24e79f1dc22d29e4ce4f9fb832
    needs: [comgr, rocm-core, rocr-runtime]
  "10.1.0":
    source:
      url: https://github.com/ROCm/rocm-systems/archive/refs/tags/therock-10.1.tar.gz
      sha256: 31dc4296cb15c3eada729743731d236ee4a52e4a2a301b9da9075b94c012be19
    needs: [comgr, rocm-core, rocr-runtime]
    cmake: {source-dir: projects/rocdbgapi}
