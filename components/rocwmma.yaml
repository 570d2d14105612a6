schema: 1
summary: Matrix multiply-accumulate on the GPU's matrix cores, as headers
homepage: https://github.com/ROCm/rocm-libraries/tree/develop/projects/rocwmma
license: MIT
debian: {dev: [librocwmma-dev]}
needs: [hip, rocm-cmake, rocm-smi-lib]
runtime-needs: [hip, rocm-smi-lib]
build-depends: [cmake]
cmake:
  source-dir: projects/rocwmma
  options:
    CMAKE_C_COMPILER: ${PREFIX}/bin/amdclang
    CMAKE_CXX_COMPILER: ${PREFIX}/bin/amdclang++
    ROCWMMA_BUILD_SAMPLES: OFF
    ROCWMMA_USE_SYSTEM_GOOGLETEST: ON
features:
  tests: {option: ROCWMMA_BUILD_TESTS, needs: [rocblas], build-depends: [libgtest-dev]}
gpu:
  option: GPU_TARGETS
  supported:
    [gfx908, gfx90a, gfx942, gfx950, gfx1100, gfx1101, gfx1102,
     gfx1150, gfx1151, gfx1152, gfx1153, gfx1200, gfx1201]
outputs: [include/rocwmma/rocwmma.hpp]
versions:
  "7.2.3":
    source:
      url: https://github.com/ROCm/rocm-libraries/archive/rocm-7.2.3.tar.gz
      sha256: 300cc50720d40bad7c7ed1f6d67e8c5ebecaba62c07a6ea1cc5813c0ea2e41b5
  "10.1.0":
    source:
      url: https://github.com/ROCm/rocm-libraries/archive/refs/tags/therock-10.1.tar.gz
      sha256: 70e9a7e2118e44328fc2fb2d20f7d414cca6a8f7cbcefc0af245db1982129bf5
    needs: [hip, rocm-cmake]
    runtime-needs: [hip]
    gpu:
      option: GPU_TARGETS
      supported:
        [gfx908, gfx90a, gfx942, gfx950, gfx1100, gfx1101, gfx1102, gfx1103,
         gfx1150, gfx1151, gfx1152, gfx1153, gfx1200, gfx1201, gfx1250]
