schema: 1
summary: One LAPACK interface over rocSOLVER and cuSOLVER
homepage: https://github.com/ROCm/rocm-libraries/tree/develop/projects/hipsolver
license: MIT
debian: {runtime: [libhipsolver1], dev: [libhipsolver-dev]}
needs: [hip, rocblas, rocm-cmake, rocsolver]
runtime-needs: [hip, rocblas, rocsolver]
build-depends: [cmake, gfortran]
cmake:
  source-dir: projects/hipsolver
  options:
    CMAKE_CXX_COMPILER: ${PREFIX}/bin/amdclang++
features:
  sparse:  # link rocSPARSE and CHOLMOD, which are otherwise loaded on demand
    option: BUILD_WITH_SPARSE
    needs: [rocsparse]
    build-depends: [libsuitesparse-dev]
outputs: [include/hipsolver/hipsolver.h, lib/libhipsolver.so]
versions:
  "7.2.3":
    source:
      url: https://github.com/ROCm/rocm-libraries/archive/rocm-7.2.3.tar.gz
      sha256: 300cc50720d40bad7c7ed1f6d67e8c5ebecaba62c07a6ea1cc5813c0ea2e41b5
