schema: 1
summary: Graph compiler and runtime for inference
homepage: https://github.com/ROCm/AMDMIGraphX
license: MIT
aliases: [amdmigraphx]
debian: {runtime: [migraphx, libmigraphx-c3], dev: [migraphx-dev, libmigraphx-c-dev]}
needs: [half, hip, hipblas, miopen, rocblas, rocm-cmake, rocmlir]
runtime-needs: [half, hip, hipblas, miopen, rocblas]
build-depends:
  - cmake (>= 3.15)
  - libboost-dev
  - libmsgpack-cxx-dev
  - libprotobuf-dev
  - libsqlite3-dev
  - ninja-build
  - nlohmann-json3-dev
  - pkgconf
  - protobuf-compiler
  - python3
cmake:
  generator: Ninja
  options:
    BUILD_TESTING: OFF
    CMAKE_C_COMPILER: ${PREFIX}/bin/amdclang
    CMAKE_CXX_COMPILER: ${PREFIX}/bin/amdclang++
    MIGRAPHX_ENABLE_GPU: ON
    MIGRAPHX_USE_COMPOSABLEKERNEL: OFF  # it wants another revision than MIOpen does
features:
  hipblaslt:
    option: MIGRAPHX_USE_HIPBLASLT
    default: true
    needs: [hipblaslt]
    runtime-needs: [hipblaslt]
  python:
    option: MIGRAPHX_ENABLE_PYTHON
    default: true
    build-depends: [pybind11-dev, python3-dev]
gpu: {option: GPU_TARGETS}
memory-per-job: 3G
outputs: [bin/migraphx-driver, lib/libmigraphx_c.so]
versions:
  "7.2.3":
    source:
      url: https://github.com/ROCm/AMDMIGraphX/archive/rocm-7.2.3.tar.gz
      sha256: 25d491d83fe84c6c071305a71100f77b393b35ae5c9eeec277c68986378f6abc
