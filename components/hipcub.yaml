schema: 1
summary: CUB's interface over rocPRIM, as headers
homepage: https://github.com/ROCm/rocm-libraries/tree/develop/projects/hipcub
license: BSD-3-Clause
debian: {dev: [libhipcub-dev]}
needs: [hip, rocm-cmake, rocprim]
runtime-needs: [hip, rocprim]
build-depends: [cmake (>= 3.18)]
cmake:
  options: {CMAKE_CXX_COMPILER: hipcc}
features:
  tests: {option: BUILD_TEST, build-depends: [libgtest-dev]}
gpu: {option: GPU_TARGETS}
outputs: [include/hipcub/hipcub.hpp]
versions:
  "6.4.3":
    source:
      url: pool/main/h/hipcub/hipcub_6.4.3.orig.tar.gz
      sha256: 1246f2d23665e4c4ec58a923d96b35cbfa4079adeda8bac47ba8fad3f85437bf
  "7.2.3":
    source:
      url: https://github.com/ROCm/rocm-libraries/archive/rocm-7.2.3.tar.gz
      sha256: 300cc50720d40bad7c7ed1f6d67e8c5ebecaba62c07a6ea1cc5813c0ea2e41b5
    cmake: {source-dir: projects/hipcub}
  "10.1.0":
    source:
      url: https://github.com/ROCm/rocm-libraries/archive/refs/tags/therock-10.1.tar.gz
      sha256: 70e9a7e2118e44328fc2fb2d20f7d414cca6a8f7cbcefc0af245db1982129bf5
    cmake:
      source-dir: projects/hipcub
      options:
        CMAKE_CXX_COMPILER: ${PREFIX}/bin/amdclang++
