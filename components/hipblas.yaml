schema: 1
summary: One BLAS interface over rocBLAS and cuBLAS
homepage: https://github.com/ROCm/rocm-libraries/tree/develop/projects/hipblas
license: MIT
debian: {runtime: [libhipblas0], dev: [libhipblas-dev]}
versions:
  "5.5.1":
    source: &source-5
      url: pool/main/h/hipblas/hipblas_5.5.1.orig.tar.gz
      sha256: 5920c9a9c83cf7e2b42d1f99f5d5091cac7f6c0a040a737e869e57b92d7045a9
    needs: [hip, rocblas, rocm-cmake, rocsolver]
    runtime-needs: [hip]
    build-depends: [cmake, gfortran]
    cmake:
      options: {BUILD_FILE_REORG_BACKWARD_COMPATIBILITY: OFF}
    outputs: ["lib/*libhipblas.so.0", include/hipblas/hipblas.h]
  "5.5.1-nvidia":
    summary: The hipBLAS interface over cuBLAS
    source: *source-5
    patches: [hipblas/cuda-12.patch]
    needs: [cuda, hip, rocm-cmake]
    runtime-needs: [hip]
    build-depends: [cmake, gfortran]
    # No AMD runtime and no driver.
    build-conflicts: [libamdhip64-5, libcuda1, libhsa-runtime64-1, libnvidia-ml1]
    cmake:
      options:
        BUILD_FILE_REORG_BACKWARD_COMPATIBILITY: OFF
        CMAKE_INSTALL_LIBDIR: lib
        HIP_ROOT_DIR: ${PREFIX}
        ROCM_PATH: ${PREFIX}
        USE_CUDA: ON
    outputs: [lib/libhipblas.so.0, include/hipblas/hipblas.h]
    debian: {}
  "7.2.3":
    source:
      url: https://github.com/ROCm/rocm-libraries/archive/rocm-7.2.3.tar.gz
      sha256: 300cc50720d40bad7c7ed1f6d67e8c5ebecaba62c07a6ea1cc5813c0ea2e41b5
    needs: [hip, hipblas-common, rocblas, rocm-cmake, rocsolver]
    runtime-needs: [hip, hipblas-common, rocblas, rocsolver]
    build-depends: [cmake (>= 3.22), gfortran, git, python3]
    cmake:
      source-dir: projects/hipblas
      options:
        BUILD_CLIENTS_SAMPLES: OFF
        BUILD_CLIENTS_TESTS: OFF
        BUILD_WITH_SOLVER: ON
        CMAKE_CXX_COMPILER: ${PREFIX}/bin/amdclang++
        CMAKE_INSTALL_LIBDIR: lib
    outputs: [lib/libhipblas.so.3, include/hipblas/hipblas.h]
    debian: {dev: [libhipblas-dev]}
  "10.1.0":
    source:
      url: https://github.com/ROCm/rocm-libraries/releases/download/therock-10.1/hipblas.tar.gz
      sha256: 453fa4099c8d5419fc2e2f03fd17c4b69b7d67a39259fa1841719189024d9fe0
    needs: [hip, hipblas-common, rocblas, rocm-cmake, rocsolver]
    runtime-needs: [hip, hipblas-common, rocblas, rocsolver]
    build-depends: [cmake (>= 3.22), gfortran, git, python3]
    cmake:
      options:
        BUILD_CLIENTS_SAMPLES: OFF
        BUILD_CLIENTS_TESTS: OFF
        BUILD_WITH_SOLVER: ON
        CMAKE_C_COMPILER: ${PREFIX}/bin/amdclang
        CMAKE_CXX_COMPILER: ${PREFIX}/bin/amdclang++
        CMAKE_INSTALL_LIBDIR: lib
    outputs: [lib/libhipblas.so.3, include/hipblas/hipblas.h]
    debian: {dev: [libhipblas-dev]}
