schema: 1
summary: Random number generators for AMD GPUs
homepage: https://github.com/ROCm/rocm-libraries/tree/develop/projects/rocrand
license: MIT
debian: {runtime: [librocrand1], dev: [librocrand-dev]}
needs: [hip, rocm-cmake]
runtime-needs: [hip]
build-depends: [cmake (>= 3.16)]
cmake:
  source-dir: projects/rocrand
  options:
    CMAKE_CXX_COMPILER: ${PREFIX}/bin/amdclang++
features:
  tests: {option: BUILD_TEST, build-depends: [libgtest-dev]}
gpu: {option: GPU_TARGETS}
outputs: [include/rocrand/rocrand.h, lib/librocrand.so]
versions:
  "7.2.3":
    source:
      url: https://github.com/ROCm/rocm-libraries/archive/rocm-7.2.3.tar.gz
      sha256: 300cc50720d40bad7c7ed1f6d67e8c5ebecaba62c07a6ea1cc5813c0ea2e41b5
