schema: 1
summary: Stress and health tests for AMD GPUs
homepage: https://github.com/ROCm/ROCmValidationSuite
license: MIT
aliases: [rvs]
needs: [amdsmi, hip, hipblaslt, hiprand, rocblas, rocr-runtime, rocrand]
runtime-needs: [amdsmi, hip, hipblaslt, hiprand, rocblas]
build-depends: [cmake, git, libdrm-dev, libpci-dev, libyaml-cpp-dev, zlib1g-dev]
# Known gap: recent revisions clone mxDataGenerator while they configure, which fails offline.
cmake:
  options:
    CMAKE_INSTALL_LIBDIR: lib
    CPACK_PACKAGING_INSTALL_PREFIX: ${PREFIX}
    ROCM_PATH: ${PREFIX}
    RVS_BUILD_TESTS: OFF  # they download GoogleTest
    hipblaslt_INCLUDE_DIR: ${PREFIX}/include
gpu: {option: GPU_TARGETS}
outputs: [bin/rvs]
versions:
  "7.2.3":
    source:
      url: https://github.com/ROCm/ROCmValidationSuite/archive/rocm-7.2.3.tar.gz
      sha256: 363009b394350a2ae1d8debe7092c96ab5aa2b183487aed6834580979e969c8c
