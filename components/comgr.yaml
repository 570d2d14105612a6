schema: 1
summary: The code object manager, which compiles and inspects AMD GPU code at run time
homepage: https://github.com/ROCm/llvm-project/tree/amd-staging/amd/comgr
license: Apache-2.0 WITH LLVM-exception
aliases: [amd-comgr, rocm-compilersupport]
debian: {runtime: [libamd-comgr2], dev: [libamd-comgr-dev]}
versions:
  "4.5.0":
    license: NCSA
    source:
      url: https://github.com/ROCm/ROCm-CompilerSupport/archive/rocm-4.5.0.tar.gz
      sha256: 03c5880e0922fcff31306f7da2eb9d3a3709d9b5b75b3524dcfae85f4b181678
    needs: [llvm-amdgpu, rocm-cmake, rocm-device-libs]
    build-depends: [cmake (>= 3.13.4)]
    cmake:
      source-dir: lib/comgr
      options: {BUILD_TESTING: OFF}
    memory-per-job: 2G
    outputs: [include/amd_comgr.h]
  "6.0":
    license: NCSA
    source:
      url: pool/main/r/rocm-compilersupport/rocm-compilersupport_6.0+git20231212.4510c28+dfsg.orig.tar.xz
      sha256: 601955fc4eeec6f474b8ff092f100e7a921b2be233a3bb9e1a99b9f654b095eb
    patches: [comgr/main-cmakelists.patch]
    needs: [llvm-amdgpu, rocm-device-libs]
    build-depends: [cmake, libzstd-dev, zlib1g-dev]
    cmake: {source-dir: lib/comgr}
    memory-per-job: 2G
    outputs: ["lib/*libamd_comgr.so.2", include/amd_comgr/amd_comgr.h]
  "7.0.2":
    source:
      url: pool/main/r/rocm-llvm/rocm-llvm_7.0.2+dfsg.orig.tar.xz
      sha256: c0abd0b9d526c6f486a0065edf0e2ab749519f4ad3c8dccfcaea3a545651e5f9
    patches: [comgr/llvm-21.patch]
    needs: [llvm-amdgpu, rocm-device-libs]
    build-depends: [cmake, libzstd-dev, zlib1g-dev]
    cmake:
      source-dir: amd/comgr
      options:
        BUILD_TESTING: OFF
        COMGR_DISABLE_SPIRV: ON  # it needs AMD's fork of the SPIR-V translator
    memory-per-job: 2G
    outputs: ["lib/*libamd_comgr.so.3", include/amd_comgr/amd_comgr.h]
    debian: {runtime: [libamd-comgr3], dev: [libamd-comgr-dev]}
  "7.2.3":
    source:
      url: https://github.com/ROCm/llvm-project/archive/rocm-7.2.3.tar.gz
      sha256: 6239fa0c72b150cf0a325676264d3030a67389dec4fca7103f563a70c2b70114
    needs:
      - llvm-amdgpu
      - rocm-cmake
      - rocm-core
      - rocm-device-libs  # embedded in the library; Spack and TheRock build it inside LLVM
    build-depends: [cmake (>= 3.13.4), libzstd-dev, python3, zlib1g-dev]
    cmake:
      source-dir: amd/comgr
      options:
        BUILD_TESTING: OFF
        CMAKE_INSTALL_LIBDIR: lib
        COMGR_DISABLE_SPIRV: ON  # llvm-amdgpu is built without the SPIR-V translator
    memory-per-job: 2G
    outputs: [lib/libamd_comgr.so.3, include/amd_comgr/amd_comgr.h]
    debian: {runtime: [libamd-comgr3], dev: [libamd-comgr-dev]}
  "10.1.0":
    source:
      url: https://github.com/ROCm/llvm-project/archive/refs/tags/therock-10.1.tar.gz
      sha256: db317aadb90366b61af0fd93b0ccf3cefe70a18e4e37c23744d968ea6f900654
    needs:
      - llvm-amdgpu
      - rocm-cmake
      - rocm-core
      - rocm-device-libs  # embedded in the library; TheRock builds it inside LLVM
    build-depends: [cmake (>= 3.13.4), libzstd-dev, python3, zlib1g-dev]
    cmake:
      source-dir: amd/comgr
      options:
        BUILD_TESTING: OFF
        CMAKE_INSTALL_LIBDIR: lib
        COMGR_DISABLE_SPIRV: ON  # llvm-amdgpu is built without the SPIR-V translator
    memory-per-job: 2G
    outputs: [lib/libamd_comgr.so.3, include/amd_comgr/amd_comgr.h]
    debian: {runtime: [libamd-comgr3], dev: [libamd-comgr-dev]}
