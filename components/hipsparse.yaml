schema: 1
summary: One sparse linear algebra interface over rocSPARSE and cuSPARSE
homepage: https://github.com/ROCm/rocm-libraries/tree/develop/projects/hipsparse
license: MIT
debian: {runtime: [libhipsparse4], dev: [libhipsparse-dev]}
needs: [hip, rocm-cmake, rocsparse]
runtime-needs: [hip, rocsparse]
build-depends: [cmake, gfortran, git]
cmake:
  source-dir: projects/hipsparse
  options:
    BUILD_CLIENTS_SAMPLES: OFF
    BUILD_CLIENTS_TESTS: OFF
    CMAKE_CXX_COMPILER: ${PREFIX}/bin/amdclang++
outputs: [include/hipsparse/hipsparse.h, lib/libhipsparse.so]
versions:
  "7.2.3":
    source:
      url: https://github.com/ROCm/rocm-libraries/archive/rocm-7.2.3.tar.gz
      sha256: 300cc50720d40bad7c7ed1f6d67e8c5ebecaba62c07a6ea1cc5813c0ea2e41b5
