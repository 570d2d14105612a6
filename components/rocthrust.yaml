schema: 1
summary: Thrust's parallel algorithms over rocPRIM, as headers
homepage: https://github.com/ROCm/rocm-libraries/tree/develop/projects/rocthrust
license: Apache-2.0
debian: {dev: [librocthrust-dev]}
needs: [hip, rocm-cmake, rocprim]
runtime-needs: [hip, rocprim]
build-depends: [cmake (>= 3.22)]
cmake:
  options:
    BUILD_TEST: OFF  # the tests download SQLite
    CMAKE_CXX_COMPILER: hipcc
gpu: {option: GPU_TARGETS}
outputs: [include/thrust/version.h]
versions:
  "5.7.1":
    source:
      url: pool/main/r/rocthrust/rocthrust_5.7.1.orig.tar.gz
      sha256: b7cb9ea6c42b2c6b610c34d2c438443e0f99245bd391aff18591949bf1cd53ee
    cmake:
      options: {BUILD_FILE_REORG_BACKWARD_COMPATIBILITY: OFF}
    gpu: {option: AMDGPU_TARGETS}
  "6.4.4":
    source:
      url: pool/main/r/rocthrust/rocthrust_6.4.4.orig.tar.gz
      sha256: 38c5dcb42878acff734bae37e7e05e4f02ade8b0e5aaedcb1b257d57b2bbda66
  "7.2.3":
    source:
      url: https://github.com/ROCm/rocm-libraries/archive/rocm-7.2.3.tar.gz
      sha256: 300cc50720d40bad7c7ed1f6d67e8c5ebecaba62c07a6ea1cc5813c0ea2e41b5
    cmake: {source-dir: projects/rocthrust}
  "10.1.0":
    source:
      url: https://github.com/ROCm/rocm-libraries/archive/refs/tags/therock-10.1.tar.gz
      sha256: 70e9a7e2118e44328fc2fb2d20f7d414cca6a8f7cbcefc0af245db1982129bf5
    cmake:
      source-dir: projects/rocthrust
      options:
        CMAKE_CXX_COMPILER: ${PREFIX}/bin/amdclang++
