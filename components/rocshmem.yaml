schema: 1
summary: OpenSHMEM communication from inside GPU kernels
homepage: https://github.com/ROCm/rocSHMEM
license: MIT
needs: [hip, rocm-cmake, rocprim, rocr-runtime, rocthrust]
runtime-needs: [hip, rocr-runtime]
build-depends: [cmake (>= 3.16.3), libopenmpi-dev]
cmake:
  options:
    BUILD_EXAMPLES: OFF
    CMAKE_CXX_COMPILER: ${PREFIX}/bin/hipcc
    CMAKE_POSITION_INDEPENDENT_CODE: ON
    USE_IPC: ON
    USE_RO: ON
gpu: {option: GPU_TARGETS}
outputs: [include/rocshmem/rocshmem.hpp, lib/librocshmem.a]
versions:
  "7.2.3":
    source:
      url: https://github.com/ROCm/rocSHMEM/archive/rocm-7.2.3.tar.gz
      sha256: ed409d703ccc7bc07baf1e7e046c322441b2a5e83b95e4acf0ea2bd2585e71e2
