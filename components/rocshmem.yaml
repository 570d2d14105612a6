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
  "10.1.0":
    source:
      url: https://github.com/ROCm/rocm-systems/archive/refs/tags/therock-10.1.tar.gz
      sha256: 31dc4296cb15c3eada729743731d236ee4a52e4a2a301b9da9075b94c012be19
    needs: [amdsmi, hip, rocm-cmake]
    runtime-needs: [amdsmi, hip]
    build-depends: [cmake (>= 3.16.3), libfmt-dev, libnuma-dev, python3]
    cmake:
      source-dir: projects/rocshmem
      options:
        BUILD_FUNCTIONAL_TESTS: OFF
        BUILD_UNIT_TESTS: OFF
        EXPLICIT_ROCM_VERSION: 10.1.0
        USE_EXTERNAL_MPI: OFF  # Open MPI is loaded at run time
