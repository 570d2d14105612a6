schema: 1
summary: One random number interface over rocRAND and cuRAND
homepage: https://github.com/ROCm/rocm-libraries/tree/develop/projects/hiprand
license: MIT
debian: {runtime: [libhiprand1], dev: [libhiprand-dev]}
needs: [hip, rocm-cmake, rocrand]
runtime-needs: [hip, rocrand]
build-depends: [cmake (>= 3.16)]
cmake:
  source-dir: projects/hiprand
  options:
    CMAKE_CXX_COMPILER: ${PREFIX}/bin/amdclang++
features:
  tests: {option: BUILD_TEST, build-depends: [libgtest-dev]}
gpu: {option: GPU_TARGETS}
outputs: [include/hiprand/hiprand.h, lib/libhiprand.so]
versions:
  "7.2.3":
    source:
      url: https://github.com/ROCm/rocm-libraries/archive/rocm-7.2.3.tar.gz
      sha256: 300cc50720d40bad7c7ed1f6d67e8c5ebecaba62c07a6ea1cc5813c0ea2e41b5
  "10.1.0":
    source:
      url: https://github.com/ROCm/rocm-libraries/archive/refs/tags/therock-10.1.tar.gz
      sha256: 70e9a7e2118e44328fc2fb2d20f7d414cca6a8f7cbcefc0af245db1982129bf5
