schema: 1
summary: One BLAS interface over rocBLAS and cuBLAS
homepage: https://github.com/ROCm/rocm-libraries/tree/develop/projects/hipblas
license: MIT
debian: {runtime: [libhipblas0], dev: [libhipblas-dev]}
versions:
  "7.2.3":
    source:
      url: https://github.com/ROCm/rocm-libraries/archive/rocm-7.2.3.tar.gz
      sha256: 300cc50720d40bad7c7ed1f6d67e8c5ebecaba62c07a6ea1cc5813c0ea2e41b5
    needs: [hip, hipblas-common, rocblas, rocm-cmake, rocsolver]
    runtime-needs: [hip, hipblas-common, rocblas, rocsolver]
    build-depends: [cmake (>= 3.22), gfortran]
    cmake:
      source-dir: projects/hipblas
      options:
        BUILD_CLIENTS_SAMPLES: OFF
        BUILD_CLIENTS_TESTS: OFF
        BUILD_WITH_SOLVER: ON
        CMAKE_INSTALL_LIBDIR: lib
    outputs: [lib/libhipblas.so.3, include/hipblas/hipblas.h]
    debian: {dev: [libhipblas-dev]}
