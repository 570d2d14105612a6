schema: 1
summary: Matrix multiplication with fused epilogues and tuned kernels
homepage: https://github.com/ROCm/rocm-libraries/tree/develop/projects/hipblaslt
license: MIT
debian: {runtime: [libhipblaslt1], dev: [libhipblaslt-dev]}
needs: [hip, hipblas-common, rocm-cmake, rocm-smi-lib, roctracer]
runtime-needs: [hip, hipblas-common, roctracer]
build-depends:
  - cmake (>= 3.26)
  - git
  - libboost-dev
  - libdrm-dev
  - libmsgpack-cxx-dev
  - nanobind-dev
  - ninja-build
  - pkgconf
  - python3-dev
  - python3-invoke
  - python3-joblib
  - python3-msgpack
  - python3-numpy
  - python3-packaging
  - python3-setuptools
  - python3-yaml
cmake:
  source-dir: projects/hipblaslt
  generator: Ninja
  options:
    CMAKE_C_COMPILER: ${PREFIX}/bin/amdclang
    CMAKE_CXX_COMPILER: ${PREFIX}/bin/amdclang++
    FETCHCONTENT_TRY_FIND_PACKAGE_MODE: ALWAYS  # take nanobind-dev instead of cloning it
    HIPBLASLT_BUILD_TESTING: OFF
    HIPBLASLT_ENABLE_BLIS: OFF
    HIPBLASLT_ENABLE_FETCH: OFF
    HIPBLASLT_ENABLE_ROCROLLER: OFF  # it downloads its own dependencies
    HIPBLASLT_ENABLE_SAMPLES: OFF
features:
  clients:  # hipblaslt-bench
    option: HIPBLASLT_ENABLE_CLIENT
    build-depends: [gfortran, libblas-dev, libgtest-dev, liblapack-dev]
gpu:
  option: GPU_TARGETS
  supported:
    [gfx908, gfx90a, gfx942, gfx950, gfx1100, gfx1101, gfx1103, gfx1150, gfx1151, gfx1200, gfx1201]
memory-per-job: 4G
outputs:
  - include/hipblaslt/hipblaslt.h
  - lib/libhipblaslt.so
  - lib/hipblaslt/library/TensileLibrary_lazy_{gpu}.dat
versions:
  "7.2.3":
    source:
      url: https://github.com/ROCm/rocm-libraries/archive/rocm-7.2.3.tar.gz
      sha256: 300cc50720d40bad7c7ed1f6d67e8c5ebecaba62c07a6ea1cc5813c0ea2e41b5
