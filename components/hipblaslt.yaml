schema: 1
summary: Matrix multiplication with fused epilogues and tuned kernels
homepage: https://github.com/ROCm/rocm-libraries/tree/develop/projects/hipblaslt
license: MIT
debian: {runtime: [libhipblaslt1], dev: [libhipblaslt-dev]}
needs: [hip, hipblas-common, rocm-cmake]
runtime-needs: [hip, hipblas-common]
build-depends:
  - cmake (>= 3.26)
  - git
  - libboost-dev
  - libdrm-dev
  - libmsgpack-cxx-dev
  - ninja-build
  - pkgconf
  - python3-dev
  - python3-distro
  - python3-invoke
  - python3-joblib
  - python3-msgpack
  - python3-numpy
  - python3-orjson
  - python3-packaging
  - python3-setuptools
  - python3-simplejson
  - python3-ujson
  - python3-venv
  - python3-yaml
  - python3-yappi
extra-sources:
  nanobind:  # 2.6.1, which TensileLite would clone; trixie's is older
    git: https://github.com/wjakob/nanobind.git
    commit: 9b3afa9dbdc23641daf26fadef7743e7127ff92f
    submodules: true
cmake:
  source-dir: projects/hipblaslt
  generator: Ninja
  options:
    CMAKE_C_COMPILER: ${PREFIX}/bin/amdclang
    CMAKE_CXX_COMPILER: ${PREFIX}/bin/amdclang++
    FETCHCONTENT_SOURCE_DIR_NANOBIND: /build/sources/nanobind
    HIPBLASLT_BUILD_TESTING: OFF
    HIPBLASLT_ENABLE_BLIS: OFF
    HIPBLASLT_ENABLE_FETCH: OFF
    HIPBLASLT_ENABLE_ROCROLLER: OFF  # it downloads its own dependencies
    HIPBLASLT_ENABLE_SAMPLES: OFF
    TENSILELITE_BUILD_PARALLEL_LEVEL: ${JOBS}
features:
  clients:  # hipblaslt-bench
    option: HIPBLASLT_ENABLE_CLIENT
    needs: [rocm-smi-lib]
    runtime-needs: [rocm-smi-lib]
    build-depends: [gfortran, libblas-dev, libgtest-dev, liblapack-dev]
  markers:  # ROCTx ranges, for profilers
    option: HIPBLASLT_ENABLE_MARKER
    needs: [roctracer]
    runtime-needs: [roctracer]
gpu:
  option: GPU_TARGETS
  supported:
    [gfx908, gfx90a, gfx942, gfx950, gfx1100, gfx1101, gfx1103, gfx1150, gfx1151, gfx1200, gfx1201]
pure-generators: [Tensile.TensileCreateLibrary]
memory-per-job: 4G
# As users report it for gfx942. No job count lowers the generator's memory, but the option
# TENSILELITE_LOGIC_FILTER does, and so does a target with fewer tuned kernels.
estimate: {memory: 70G, disk: 240G, gpu: [gfx942]}
outputs:
  - include/hipblaslt/hipblaslt.h
  - lib/libhipblaslt.so
  - lib/hipblaslt/library/TensileLibrary_lazy_{gpu}.dat
versions:
  "7.2.3":
    source:
      url: https://github.com/ROCm/rocm-libraries/archive/rocm-7.2.3.tar.gz
      sha256: 300cc50720d40bad7c7ed1f6d67e8c5ebecaba62c07a6ea1cc5813c0ea2e41b5
  "10.1.0":
    # The monorepo, because the build takes origami and stinkytofu from its shared/ folder.
    source:
      url: https://github.com/ROCm/rocm-libraries/archive/refs/tags/therock-10.1.tar.gz
      sha256: 70e9a7e2118e44328fc2fb2d20f7d414cca6a8f7cbcefc0af245db1982129bf5
    build-depends:
      - cmake (>= 3.26)
      - git
      - libmsgpack-cxx-dev
      - ninja-build
      - pkgconf
      - python3-dev
      - python3-filelock
      - python3-joblib
      - python3-msgpack
      - python3-numpy
      - python3-packaging
      - python3-setuptools
      - python3-yaml
      - zlib1g-dev
    cmake:
      options:
        CMAKE_CXX_FLAGS: -w  # stinkytofu is built with -Werror, and no option turns that off
        FETCHCONTENT_TRY_FIND_PACKAGE_MODE: ALWAYS  # take rocm-cmake instead of cloning it
        HIPBLASLT_ENABLE_AMD_SMI: OFF
    features:
      clients:
        option: HIPBLASLT_ENABLE_CLIENT
        build-depends: [gfortran, libblas-dev, libgtest-dev, liblapack-dev]
    gpu:
      option: GPU_TARGETS
      supported:
        [gfx908, gfx90a, gfx942, gfx950, gfx1100, gfx1101, gfx1102, gfx1103,
         gfx1150, gfx1151, gfx1152, gfx1153, gfx1200, gfx1201]
    outputs:
      - include/hipblaslt/hipblaslt.h
      - lib/libhipblaslt.so
      - lib/hipblaslt/library/{gpu}/TensileLibrary_lazy_{gpu}.dat*
