schema: 1
summary: LAPACK routines for AMD GPUs
homepage: https://github.com/ROCm/rocm-libraries/tree/develop/projects/rocsolver
license: BSD-2-Clause
debian: {runtime: [librocsolver0], dev: [librocsolver-dev]}
needs: [hip, rocblas, rocm-cmake, rocprim]
runtime-needs: [hip, rocblas]
build-depends: [cmake, libfmt-dev, ninja-build]
cmake:
  generator: Ninja
  options: {CMAKE_CXX_COMPILER: hipcc}
features:
  # Kernels for each small matrix size, which are most of the build.
  small-sizes: {option: OPTIMAL, default: true}
gpu: {option: GPU_TARGETS}
memory-per-job: 3G
outputs: [include/rocsolver/rocsolver.h, "lib/*librocsolver.so"]
versions:
  "5.5.1":
    source:
      url: pool/main/r/rocsolver/rocsolver_5.5.1.orig.tar.gz
      sha256: 8bf843e42d2e89203ea5fdb6e6082cea90da8d02920ab4c09bcc2b6f69909760
    needs: [hip, rocblas, rocm-cmake]
    cmake:
      options: {BUILD_FILE_REORG_BACKWARD_COMPATIBILITY: OFF}
    gpu: {option: AMDGPU_TARGETS}
  "7.2.3":
    source:
      url: https://github.com/ROCm/rocm-libraries/archive/rocm-7.2.3.tar.gz
      sha256: 300cc50720d40bad7c7ed1f6d67e8c5ebecaba62c07a6ea1cc5813c0ea2e41b5
    build-depends: [cmake, gfortran, libfmt-dev, ninja-build]
    cmake:
      source-dir: projects/rocsolver
      options:
        CMAKE_CXX_COMPILER: ${PREFIX}/bin/amdclang++
    features:
      sparse:  # link rocSPARSE, which is otherwise loaded on demand
        option: BUILD_WITH_SPARSE
        default: true
        needs: [rocsparse]
