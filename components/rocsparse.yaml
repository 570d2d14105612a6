schema: 1
summary: Sparse linear algebra for AMD GPUs
homepage: https://github.com/ROCm/rocm-libraries/tree/develop/projects/rocsparse
license: MIT
debian: {runtime: [librocsparse1], dev: [librocsparse-dev]}
needs: [hip, rocm-cmake, rocprim]
runtime-needs: [hip]
build-depends: [cmake, gfortran, ninja-build]
cmake:
  generator: Ninja
  options:
    BUILD_CLIENTS_SAMPLES: OFF
    BUILD_CLIENTS_TESTS: OFF  # they download their matrices
    CMAKE_CXX_COMPILER: hipcc
gpu: {option: GPU_TARGETS}
memory-per-job: 2G
outputs: [include/rocsparse/rocsparse.h, "lib/*librocsparse.so"]
versions:
  "5.7.1":
    source:
      url: pool/main/r/rocsparse/rocsparse_5.7.1.orig.tar.gz
      sha256: 4c09b182b371124675d4057246021b5ed45e2833fdbf265b37a9b06b668baf0a
    cmake:
      options: {BUILD_FILE_REORG_BACKWARD_COMPATIBILITY: OFF}
    gpu: {option: AMDGPU_TARGETS}
    debian: {runtime: [librocsparse0], dev: [librocsparse-dev]}
  "6.4.3":
    source:
      url: pool/main/r/rocsparse/rocsparse_6.4.3.orig.tar.gz
      sha256: fca59e70da33a046be36ea2fe83ba18ea8f0a5c9efd255e0427802ba3a134d0a
    cmake:
      options: {BUILD_WITH_ROCBLAS: OFF}
  "7.2.3":
    source:
      url: https://github.com/ROCm/rocm-libraries/archive/rocm-7.2.3.tar.gz
      sha256: 300cc50720d40bad7c7ed1f6d67e8c5ebecaba62c07a6ea1cc5813c0ea2e41b5
    needs: [hip, rocblas, rocm-cmake, rocprim, roctracer]
    runtime-needs: [hip, rocblas, roctracer]
    build-depends: [cmake, gfortran, git, ninja-build, python3]
    cmake:
      source-dir: projects/rocsparse
      options:
        BUILD_WITH_ROCBLAS: ON
        CMAKE_CXX_COMPILER: ${PREFIX}/bin/amdclang++
  "10.1.0":
    source:
      url: https://github.com/ROCm/rocm-libraries/archive/refs/tags/therock-10.1.tar.gz
      sha256: 70e9a7e2118e44328fc2fb2d20f7d414cca6a8f7cbcefc0af245db1982129bf5
    needs: [hip, rocblas, rocm-cmake, rocprim, roctracer]
    runtime-needs: [hip, rocblas, roctracer]
    build-depends: [cmake, gfortran, git, ninja-build, python3]
    cmake:
      source-dir: projects/rocsparse
      options:
        BUILD_WITH_ROCBLAS: ON
        CMAKE_CXX_COMPILER: ${PREFIX}/bin/amdclang++
