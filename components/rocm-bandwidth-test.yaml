schema: 1
summary: Measures the bandwidth between CPUs and GPUs
homepage: https://github.com/ROCm/rocm_bandwidth_test
license: MIT
needs: [hip, rocm-core, rocr-runtime]
runtime-needs: [hip]
build-depends: [cmake, git, libcurl4-openssl-dev, libnuma-dev, pkgconf]
cmake:
  options:
    AMD_APP_STANDALONE_BUILD_PACKAGE: ON
    CMAKE_C_COMPILER: ${PREFIX}/bin/amdclang
    CMAKE_CXX_COMPILER: ${PREFIX}/bin/amdclang++
gpu: {option: GPU_TARGETS}
outputs: [bin/rocm*bandwidth*test]
versions:
  "7.2.3":
    source:
      git: https://github.com/ROCm/rocm_bandwidth_test.git
      ref: rocm-7.2.3
      commit: 06dd9df114855ed2dc38cd731ad214066a62d6da
      submodules: true
