schema: 1
summary: BLAS for AMD GPUs
homepage: https://github.com/ROCm/rocm-libraries/tree/develop/projects/rocblas
license: MIT
debian: {runtime: [librocblas5], dev: [librocblas-dev]}
needs: [hip, hipblaslt, rocm-cmake, roctracer]
runtime-needs: [hip, hipblaslt, roctracer]
build-depends:
  - cmake (>= 3.24.4)
  - git
  - libmsgpack-cxx-dev
  - ninja-build
  - python3 (>= 3.9)
  - python3-joblib
  - python3-msgpack
  - python3-rich
  - python3-yaml
cmake:
  source-dir: projects/rocblas
  generator: Ninja
  options:
    BUILD_WITH_HIPBLASLT: ON
    BUILD_WITH_TENSILE: ON
    CMAKE_CXX_COMPILER: ${PREFIX}/bin/amdclang++
    # Run the Tensile of the same tarball in place, instead of installing it with pip.
    BUILD_WITH_PIP: OFF
    Tensile_DIR: /build/src/shared/tensile/Tensile/cmake
    Tensile_ROOT: /build/src/shared/tensile/Tensile
gpu:
  option: GPU_TARGETS
  supported:
    [gfx900, gfx906, gfx908, gfx90a, gfx942, gfx950, gfx1010, gfx1012, gfx1030,
     gfx1100, gfx1101, gfx1102, gfx1103, gfx1150, gfx1151, gfx1200, gfx1201]
memory-per-job: 4G
outputs:
  - include/rocblas/rocblas.h
  - lib/librocblas.so
  - lib/rocblas/library/TensileLibrary_lazy_{gpu}.dat
versions:
  "7.2.3":
    source:
      url: https://github.com/ROCm/rocm-libraries/archive/rocm-7.2.3.tar.gz
      sha256: 300cc50720d40bad7c7ed1f6d67e8c5ebecaba62c07a6ea1cc5813c0ea2e41b5
