schema: 1
summary: The library through which debuggers control AMD GPUs
homepage: https://github.com/ROCm/ROCdbgapi
license: MIT
aliases: [amd-dbgapi, rocm-dbgapi]
debian: {runtime: [librocm-dbgapi0], dev: [amd-dbgapi-dev]}
needs: [comgr, rocm-core, rocr-runtime]
runtime-needs: [comgr]
build-depends: [cmake, pci.ids]
cmake:
  options: {CMAKE_INSTALL_LIBDIR: lib}
outputs: [include/amd-dbgapi/amd-dbgapi.h, lib/librocm-dbgapi.so]
versions:
  "7.2.3":
    source:
      url: https://github.com/ROCm/ROCdbgapi/archive/rocm-7.2.3.tar.gz
      sha256: 746c3c5d0e64fcdad5ec99a47d2be719656c2f24e79f1dc22d29e4ce4f9fb832
