schema: 1
summary: Stress and health tests for AMD GPUs
homepage: https://github.com/ROCm/ROCmValidationSuite
license: MIT
aliases: [rvs]
needs: [amdsmi, hip, hipblaslt, hiprand, rocblas, rocr-runtime, rocrand]
runtime-needs: [amdsmi, hip, hipblaslt, hiprand, rocblas]
build-depends: [cmake, git, libdrm-dev, libpci-dev, libyaml-cpp-dev, zlib1g-dev]
extra-sources:
  mxdatagenerator:
    url: https://github.com/ROCm/mxDataGenerator/archive/12c016dc694139317feb2e23c59028fde70beaf4.tar.gz
    sha256: a0c0a78684da2d26ee883ccc632c8f51a4b00cfd3915707f9675cc8c0cf96483
# There is no `gpu`: the project has a fixed list of targets.
steps:
  # CMake always clones and configures mxDataGenerator. Empty projects take the place of both.
  - mkdir -p /build/obj/mxDataGenerator-src
  - >-
    printf '%s\n' 'cmake_minimum_required(VERSION 3.16)' 'project(empty NONE)'
    | tee CMakeMXDataGeneratorDownload.cmake > /build/obj/mxDataGenerator-src/CMakeLists.txt
  # The tests download GoogleTest.
  - >-
    cmake -S . -B /build/obj -DCMAKE_BUILD_TYPE=Release -DRVS_BUILD_TESTS=OFF
    -DCMAKE_INSTALL_PREFIX="$PREFIX" -DCMAKE_INSTALL_LIBDIR=lib
    -DCPACK_PACKAGING_INSTALL_PREFIX="$PREFIX" -DROCM_PATH="$PREFIX"
    -DMXDATAGENERATOR_INC_DIR=/build/sources/mxdatagenerator/lib/include
  - cmake --build /build/obj --parallel "$JOBS"
  - cmake --install /build/obj
outputs: [bin/rvs]
versions:
  "7.2.3":
    source:
      url: https://github.com/ROCm/ROCmValidationSuite/archive/rocm-7.2.3.tar.gz
      sha256: 363009b394350a2ae1d8debe7092c96ab5aa2b183487aed6834580979e969c8c
