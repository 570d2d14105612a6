schema: 1
summary: Bitcode libraries that clang links into AMD GPU kernels
homepage: https://github.com/ROCm/llvm-project/tree/amd-staging/amd/device-libs
license: NCSA
aliases: [device-libs]
debian: {dev: [rocm-device-libs-17]}
versions:
  "6.0":
    source:
      url: pool/main/r/rocm-device-libs/rocm-device-libs_6.0+git20231212.5a852ed.orig.tar.xz
      sha256: 03840fc3a615a56908d07df3f0d5ae6c09d63e0834b85703a959c159338de18f
    needs: [llvm-amdgpu]
    build-depends: [cmake, libzstd-dev, zlib1g-dev]
  "4.5.0":
    source:
      url: https://github.com/ROCm/ROCm-Device-Libs/archive/rocm-4.5.0.tar.gz
      sha256: 78412fb10ceb215952b5cc722ed08fa82501b5848d599dc00744ae1bdc196f77
    needs: [llvm-amdgpu, rocm-cmake]
    build-depends: [cmake (>= 3.13.4)]
    cmake:
      options: {CMAKE_C_COMPILER: "${PREFIX}/bin/clang"}
    outputs: [amdgcn/bitcode/ocml.bc, amdgcn/bitcode/ockl.bc]
  "7.0.2":
    source:
      url: pool/main/r/rocm-llvm/rocm-llvm_7.0.2+dfsg.orig.tar.xz
      sha256: c0abd0b9d526c6f486a0065edf0e2ab749519f4ad3c8dccfcaea3a545651e5f9
    patches: [rocm-device-libs/cmake-4.patch]
    needs: [llvm-amdgpu]
    build-depends: [cmake, libzstd-dev, zlib1g-dev]
    cmake: {source-dir: amd/device-libs}
    outputs: [amdgcn/bitcode/ocml.bc, amdgcn/bitcode/ockl.bc]
    debian: {dev: [rocm-device-libs-21]}
  "7.2.3":
    source:
      url: https://github.com/ROCm/llvm-project/archive/rocm-7.2.3.tar.gz
      sha256: 6239fa0c72b150cf0a325676264d3030a67389dec4fca7103f563a70c2b70114
    needs: [llvm-amdgpu, rocm-cmake]
    build-depends: [cmake (>= 3.13.4), libzstd-dev, zlib1g-dev]
    cmake: {source-dir: amd/device-libs}
    outputs: [amdgcn/bitcode/ocml.bc, amdgcn/bitcode/ockl.bc]
    debian: {dev: [rocm-device-libs-22]}
  "10.1.0":
    source:
      url: https://github.com/ROCm/llvm-project/archive/refs/tags/therock-10.1.tar.gz
      sha256: db317aadb90366b61af0fd93b0ccf3cefe70a18e4e37c23744d968ea6f900654
    needs: [llvm-amdgpu, rocm-cmake]
    build-depends: [cmake (>= 3.13.4), libzstd-dev, zlib1g-dev]
    cmake: {source-dir: amd/device-libs}
    outputs: [amdgcn/bitcode/ocml.bc, amdgcn/bitcode/ockl.bc]
    debian: {}
