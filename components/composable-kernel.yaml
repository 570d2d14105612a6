schema: 1
summary: Templates and ready instances of machine learning kernels
homepage: https://github.com/ROCm/rocm-libraries/tree/develop/projects/composablekernel
license: MIT
aliases: [ck, composable_kernel]
debian: {dev: [libcomposable-kernel-dev]}
needs: [half, hip, rocm-cmake]
runtime-needs: [hip]
build-depends: [cmake, git, ninja-build, python3]
cmake:
  source-dir: projects/composablekernel
  generator: Ninja
  options:
    BUILD_DEV: OFF
    BUILD_TESTING: OFF
    CMAKE_C_COMPILER: ${PREFIX}/bin/amdclang
    CMAKE_CXX_COMPILER: ${PREFIX}/bin/amdclang++
    ENABLE_CLANG_CPP_CHECKS: OFF  # clang-tidy and cppcheck
# GPU_ARCHS builds the libraries alone; GPU_TARGETS would add the examples.
gpu: {option: GPU_ARCHS}
memory-per-job: 4G
outputs: [include/ck/ck.hpp, lib/libdevice_conv_operations.a]
versions:
  "7.2.3":
    source:
      url: https://github.com/ROCm/rocm-libraries/archive/rocm-7.2.3.tar.gz
      sha256: 300cc50720d40bad7c7ed1f6d67e8c5ebecaba62c07a6ea1cc5813c0ea2e41b5
  "10.1.0":
    source:
      url: https://github.com/ROCm/rocm-libraries/archive/refs/tags/therock-10.1.tar.gz
      sha256: 70e9a7e2118e44328fc2fb2d20f7d414cca6a8f7cbcefc0af245db1982129bf5
    needs: [half, hip, rocm-cmake, rocrand]
    cmake:
      options:
        HIPTENSOR_REQ_LIBS_ONLY: ON
        MIOPEN_REQ_LIBS_ONLY: ON
    gpu:
      option: GPU_ARCHS
      supported:
        [gfx908, gfx90a, gfx942, gfx950, gfx1100, gfx1101, gfx1102, gfx1103,
         gfx1150, gfx1151, gfx1152, gfx1153, gfx1200, gfx1201, gfx1250]
