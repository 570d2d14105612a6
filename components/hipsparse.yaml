schema: 1
summary: One sparse linear algebra interface over rocSPARSE and cuSPARSE
homepage: https://github.com/ROCm/rocm-libraries/tree/develop/projects/hipsparse
license: MIT
needs: [hip, rocm-cmake, rocsparse]
runtime-needs: [hip, rocsparse]
build-depends: [cmake, gfortran]
cmake:
  options:
    BUILD_CLIENTS_BENCHMARKS: OFF
    BUILD_CLIENTS_SAMPLES: OFF
    BUILD_CLIENTS_TESTS: OFF
outputs: [include/hipsparse/hipsparse.h, "lib/*libhipsparse.so"]
versions:
  "5.7.1":
    source:
      url: pool/main/h/hipsparse/hipsparse_5.7.1.orig.tar.gz
      sha256: 16c3818260611226c3576d8d55ad8f51e0890d2473503edf2c9313250ae65ca7
    cmake:
      options: {BUILD_FILE_REORG_BACKWARD_COMPATIBILITY: OFF}
    debian: {runtime: [libhipsparse0], dev: [libhipsparse-dev]}
  "6.4.3":
    source:
      url: pool/main/h/hipsparse/hipsparse_6.4.3.orig.tar.gz
      sha256: 0ac06136778a25e7d38c69d831d169b85ad370d0ae1cd45deb5f63a43797244e
    debian: {runtime: [libhipsparse1], dev: [libhipsparse-dev]}
  "7.2.3":
    source:
      url: https://github.com/ROCm/rocm-libraries/archive/rocm-7.2.3.tar.gz
      sha256: 300cc50720d40bad7c7ed1f6d67e8c5ebecaba62c07a6ea1cc5813c0ea2e41b5
    cmake: {source-dir: projects/hipsparse}
    debian: {runtime: [libhipsparse4], dev: [libhipsparse-dev]}
  "10.1.0":
    source:
      url: https://github.com/ROCm/rocm-libraries/archive/refs/tags/therock-10.1.tar.gz
      sha256: 70e9a7e2118e44328fc2fb2d20f7d414cca6a8f7cbcefc0af245db1982129bf5
    build-depends: [cmake, gfortran, git]
    cmake:
      source-dir: projects/hipsparse
      options:
        CMAKE_CXX_COMPILER: ${PREFIX}/bin/amdclang++
    debian: {runtime: [libhipsparse4], dev: [libhipsparse-dev]}
