schema: 1
summary: Deep learning primitives for AMD GPUs
homepage: https://github.com/ROCm/rocm-libraries/tree/develop/projects/miopen
license: MIT
aliases: [miopen-hip]
debian: {runtime: [libmiopen1], dev: [libmiopen-dev]}
needs: [half, hip, rocblas, rocm-cmake, rocrand, roctracer]
# Kernels compiled at run time include rocRAND's headers.
runtime-needs: [hip, rocblas, rocrand, roctracer]
build-depends:
  - bzip2
  - cmake (>= 3.15)
  - libboost-filesystem-dev
  - libbz2-dev
  - libsqlite3-dev
  - libzstd-dev
  - ninja-build
  - nlohmann-json3-dev
  - pkgconf
  - zlib1g-dev
cmake:
  source-dir: projects/miopen
  generator: Ninja
  options:
    BUILD_TESTING: OFF
    Boost_USE_STATIC_LIBS: OFF
    CMAKE_C_COMPILER: ${PREFIX}/bin/amdclang
    CMAKE_CXX_COMPILER: ${PREFIX}/bin/amdclang++
    MIOPEN_BACKEND: HIP
    # The tuning models are for frugally-deep 0.15, and trixie has 0.17.
    MIOPEN_ENABLE_AI_IMMED_MODE_FALLBACK: OFF
    MIOPEN_ENABLE_AI_KERNEL_TUNING: OFF
features:
  composable-kernel:
    option: MIOPEN_USE_COMPOSABLEKERNEL
    default: true
    needs: [composable-kernel]
  hipblaslt:
    option: MIOPEN_USE_HIPBLASLT
    default: true
    needs: [hipblas, hipblaslt]
    runtime-needs: [hipblaslt]
  mlir: {option: MIOPEN_USE_MLIR, default: true, needs: [rocmlir]}
gpu: {option: GPU_TARGETS}
memory-per-job: 3G
outputs: [include/miopen/miopen.h, lib/libMIOpen.so]
versions:
  "7.2.3":
    source:
      url: https://github.com/ROCm/rocm-libraries/archive/rocm-7.2.3.tar.gz
      sha256: 300cc50720d40bad7c7ed1f6d67e8c5ebecaba62c07a6ea1cc5813c0ea2e41b5
  "10.1.0":
    source:
      url: https://github.com/ROCm/rocm-libraries/archive/refs/tags/therock-10.1.tar.gz
      sha256: 70e9a7e2118e44328fc2fb2d20f7d414cca6a8f7cbcefc0af245db1982129bf5
    features:
      mlir: {option: MIOPEN_USE_MLIR, needs: [rocmlir]}
    cmake:
      options:
        CMAKE_HIP_COMPILER: ${PREFIX}/lib/llvm/bin/clang++
        MIOPEN_INSTALL_GPU_DATABASES: ${GPU_TARGETS}
