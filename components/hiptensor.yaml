schema: 1
summary: Tensor contraction, permutation and reduction
homepage: https://github.com/ROCm/rocm-libraries/tree/develop/projects/hiptensor
license: MIT
aliases: [hip-tensor]
needs: [composable-kernel, hip, rocm-cmake]
runtime-needs: [hip]
build-depends: [cmake, ninja-build]
cmake:
  source-dir: projects/hiptensor
  generator: Ninja
  options:
    CMAKE_C_COMPILER: ${PREFIX}/bin/amdclang
    CMAKE_CXX_COMPILER: ${PREFIX}/bin/amdclang++
    HIPTENSOR_BUILD_SAMPLES: OFF
    HIPTENSOR_BUILD_TESTS: OFF
gpu: {option: GPU_TARGETS}
memory-per-job: 3G
outputs: [lib/libhiptensor.so]
versions:
  "7.2.3":
    source:
      url: https://github.com/ROCm/rocm-libraries/archive/rocm-7.2.3.tar.gz
      sha256: 300cc50720d40bad7c7ed1f6d67e8c5ebecaba62c07a6ea1cc5813c0ea2e41b5
  "10.1.0":
    source:
      url: https://github.com/ROCm/rocm-libraries/archive/refs/tags/therock-10.1.tar.gz
      sha256: 70e9a7e2118e44328fc2fb2d20f7d414cca6a8f7cbcefc0af245db1982129bf5
    gpu:
      option: GPU_TARGETS
      supported:
        [gfx908, gfx90a, gfx942, gfx950, gfx1100, gfx1101, gfx1102, gfx1103,
         gfx1150, gfx1151, gfx1152, gfx1153, gfx1200, gfx1201, gfx1250]
