schema: 1
summary: Sparse linear algebra for AMD GPUs
homepage: https://github.com/ROCm/rocm-libraries/tree/develop/projects/rocsparse
license: MIT
debian: {runtime: [librocsparse1], dev: [librocsparse-dev]}
needs: [hip, rocblas, rocm-cmake, rocprim, roctracer]
runtime-needs: [hip, rocblas, roctracer]
build-depends: [cmake, gfortran, git, ninja-build, python3]
cmake:
  source-dir: projects/rocsparse
  generator: Ninja
  options:
    BUILD_CLIENTS_SAMPLES: OFF
    BUILD_CLIENTS_TESTS: OFF  # they download their matrices
    BUILD_WITH_ROCBLAS: ON
    CMAKE_CXX_COMPILER: ${PREFIX}/bin/amdclang++
gpu: {option: GPU_TARGETS}
memory-per-job: 2G
outputs: [include/rocsparse/rocsparse.h, lib/librocsparse.so]
versions:
  "7.2.3":
    source:
      url: https://github.com/ROCm/rocm-libraries/archive/rocm-7.2.3.tar.gz
      sha256: 300cc50720d40bad7c7ed1f6d67e8c5ebecaba62c07a6ea1cc5813c0ea2e41b5
