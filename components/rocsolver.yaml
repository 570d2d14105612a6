schema: 1
summary: LAPACK routines for AMD GPUs
homepage: https://github.com/ROCm/rocm-libraries/tree/develop/projects/rocsolver
license: BSD-2-Clause
debian: {runtime: [librocsolver0], dev: [librocsolver-dev]}
needs: [hip, rocblas, rocm-cmake]
runtime-needs: [hip, rocblas]
build-depends: [cmake, libfmt-dev]
cmake:
  source-dir: projects/rocsolver
  options: {CMAKE_CXX_COMPILER: "${PREFIX}/bin/amdclang++"}
gpu: {option: GPU_TARGETS}
versions:
  "7.2.3":
    source:
      url: https://github.com/ROCm/rocm-libraries/archive/rocm-7.2.3.tar.gz
      sha256: 300cc50720d40bad7c7ed1f6d67e8c5ebecaba62c07a6ea1cc5813c0ea2e41b5
