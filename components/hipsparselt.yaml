schema: 1
summary: Matrix multiplication with structured sparsity
homepage: https://github.com/ROCm/rocm-libraries/tree/develop/projects/hipsparselt
license: MIT
debian: {runtime: [libhipsparselt0], dev: [libhipsparselt-dev]}
needs: [hip, hipblas-common, hipsparse, rocm-cmake, rocm-smi-lib, roctracer]
runtime-needs: [hip, hipsparse, roctracer]
build-depends:
  - cmake (>= 3.25.2)
  - gfortran
  - git
  - libmsgpack-cxx-dev
  - ninja-build
  - python3-dev
  - python3-joblib
  - python3-msgpack
  - python3-packaging
  - python3-setuptools
  - python3-yaml
  - zlib1g-dev
extra-sources:
  nanobind:  # 2.6.1, which TensileLite would clone; trixie's is older
    git: https://github.com/wjakob/nanobind.git
    commit: 9b3afa9dbdc23641daf26fadef7743e7127ff92f
    submodules: true
cmake:
  source-dir: projects/hipsparselt
  generator: Ninja
  options:
    CMAKE_C_COMPILER: ${PREFIX}/bin/amdclang
    CMAKE_CXX_COMPILER: ${PREFIX}/bin/amdclang++
    FETCHCONTENT_SOURCE_DIR_NANOBIND: /build/sources/nanobind
    HIPBLASLT_ENABLE_ROCROLLER: OFF  # it downloads its own dependencies
    HIPSPARSELT_BUILD_TESTING: OFF
    HIPSPARSELT_ENABLE_CLIENT: OFF
    HIPSPARSELT_ENABLE_SAMPLES: OFF
    TENSILELITE_BUILD_PARALLEL_LEVEL: ${JOBS}
gpu: {option: GPU_TARGETS, supported: [gfx942, gfx950]}
pure-generators: [Tensile.TensileCreateLibrary]
memory-per-job: 4G
outputs:
  - include/hipsparselt/hipsparselt.h
  - lib/libhipsparselt.so
  - lib/hipsparselt/library/*{gpu}*
versions:
  "7.2.3":
    source:
      url: https://github.com/ROCm/rocm-libraries/archive/rocm-7.2.3.tar.gz
      sha256: 300cc50720d40bad7c7ed1f6d67e8c5ebecaba62c07a6ea1cc5813c0ea2e41b5
  "10.1.0":
    source:
      url: https://github.com/ROCm/rocm-libraries/archive/refs/tags/therock-10.1.tar.gz
      sha256: 70e9a7e2118e44328fc2fb2d20f7d414cca6a8f7cbcefc0af245db1982129bf5
    needs: [amdsmi, hip, hipblas-common, hipsparse, rocm-cmake, rocm-smi-lib, roctracer]
    cmake:
      options:
        CMAKE_CXX_FLAGS: -w  # stinkytofu is built with -Werror, and no option turns that off
    gpu: {option: GPU_TARGETS, supported: [gfx942, gfx950, gfx1250]}
