schema: 1
summary: Measures simultaneous copies between CPUs and GPUs
homepage: https://github.com/ROCm/TransferBench
license: MIT
needs: [hip, rocm-cmake, rocr-runtime]
runtime-needs: [hip]
build-depends: [cmake, libnuma-dev]
cmake:
  options:
    CMAKE_CXX_COMPILER: ${PREFIX}/bin/hipcc
gpu: {option: GPU_TARGETS}
outputs: [bin/TransferBench]
versions:
  "7.2.3":
    source:
      url: https://github.com/ROCm/TransferBench/archive/rocm-7.2.3.tar.gz
      sha256: e36fb3943359f38c15a27bb692a91d669186005b70ea7d877af6a6580fc2c790
