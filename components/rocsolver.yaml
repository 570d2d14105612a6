schema: 1
summary: LAPACK routines for AMD GPUs
homepage: https://github.com/ROCm/rocm-libraries/tree/develop/projects/rocsolver
license: BSD-2-Clause
debian: {runtime: [librocsolver0], dev: [librocsolver-dev]}
needs: [hip, rocblas, rocm-cmake, rocprim]
runtime-needs: [hip, rocblas]
build-depends: [cmake, gfortran, libfmt-dev, ninja-build]
cmake:
  source-dir: projects/rocsolver
  generator: Ninja
  options:
    CMAKE_CXX_COMPILER: ${PREFIX}/bin/amdclang++
features:
  sparse:  # link rocSPARSE, which is otherwise loaded on demand
    option: BUILD_WITH_SPARSE
    default: true
    needs: [rocsparse]
gpu: {option: GPU_TARGETS}
memory-per-job: 3G
outputs: [include/rocsolver/rocsolver.h, lib/librocsolver.so]
versions:
  "7.2.3":
    source:
      url: https://github.com/ROCm/rocm-libraries/archive/rocm-7.2.3.tar.gz
      sha256: 300cc50720d40bad7c7ed1f6d67e8c5ebecaba62c07a6ea1cc5813c0ea2e41b5
