schema: 1
summary: One LAPACK interface over rocSOLVER and cuSOLVER
homepage: https://github.com/ROCm/rocm-libraries/tree/develop/projects/hipsolver
license: MIT
debian: {runtime: [libhipsolver0], dev: [libhipsolver-dev]}
needs: [hip, rocblas, rocm-cmake, rocsolver]
runtime-needs: [hip, rocblas, rocsolver]
build-depends: [cmake, gfortran]
features:
  sparse:  # link rocSPARSE and CHOLMOD, which are otherwise loaded on demand
    option: BUILD_WITH_SPARSE
    needs: [rocsparse]
    build-depends: [libsuitesparse-dev]
outputs: [include/hipsolver/hipsolver.h, "lib/*libhipsolver.so"]
versions:
  "5.5.1":
    source:
      url: pool/main/h/hipsolver/hipsolver_5.5.1.orig.tar.gz
      sha256: 826bd64a4887176595bb7319d9a3612e7327602efe1f42aa3f2ad0e783d1a180
    cmake:
      options: {BUILD_FILE_REORG_BACKWARD_COMPATIBILITY: OFF}
  "6.4.1":
    source:
      url: pool/main/h/hipsolver/hipsolver_6.4.1.orig.tar.gz
      sha256: 86ac30d5cf741a254485ed54c7f51e4c9bc9803cda31dab8e86f11b39742b28e
  "7.2.3":
    source:
      url: https://github.com/ROCm/rocm-libraries/archive/rocm-7.2.3.tar.gz
      sha256: 300cc50720d40bad7c7ed1f6d67e8c5ebecaba62c07a6ea1cc5813c0ea2e41b5
    cmake: {source-dir: projects/hipsolver}
    debian: {runtime: [libhipsolver1], dev: [libhipsolver-dev]}
  "10.1.0":
    source:
      url: https://github.com/ROCm/rocm-libraries/archive/refs/tags/therock-10.1.tar.gz
      sha256: 70e9a7e2118e44328fc2fb2d20f7d414cca6a8f7cbcefc0af245db1982129bf5
    cmake:
      source-dir: projects/hipsolver
      options:
        CMAKE_CXX_COMPILER: ${PREFIX}/bin/amdclang++
    debian: {runtime: [libhipsolver1], dev: [libhipsolver-dev]}
