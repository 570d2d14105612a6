schema: 1
summary: Graph interface to deep learning engines, with MIOpen as a plugin
homepage: https://github.com/ROCm/rocm-libraries/tree/develop/projects/hipdnn
license: MIT
needs: [hip, miopen, rocm-cmake]
runtime-needs: [hip, miopen]
build-depends:
  - cmake (>= 3.25.2)
  - flatbuffers-compiler
  - git
  - libflatbuffers-dev
  - libgmock-dev
  - libgtest-dev
  - libspdlog-dev
  - ninja-build
  - nlohmann-json3-dev
cmake:
  source-dir: projects/hipdnn
  generator: Ninja
  options:
    CMAKE_INSTALL_LIBDIR: lib
    CMAKE_INSTALL_PREFIX_INITIALIZED_TO_DEFAULT: OFF
    HIPDNN_NO_DOWNLOAD: ON
    HIP_DNN_BUILD_PLUGINS: ON
    HIP_DNN_FLATBUFFERS_INCLUDE_DIR: /usr/include
    HIP_DNN_NLOHMANN_JSON_INCLUDE_DIR: /usr/include
    HIP_DNN_SKIP_TESTS: ON
    HIP_DNN_SPDLOG_INCLUDE_DIR: /usr/include
    ROCM_LLVM_BIN_DIR: ${PREFIX}/lib/llvm/bin
gpu: {option: GPU_TARGETS}
outputs: [lib/libhipdnn_backend.so]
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
    cmake:
      options:
        CMAKE_C_COMPILER: ${PREFIX}/bin/amdclang
        CMAKE_CXX_COMPILER: ${PREFIX}/bin/amdclang++
        ENABLE_CLANG_FORMAT: OFF
        ENABLE_CLANG_TIDY: OFF
        HIP_DNN_BUILD_PLUGINS: OFF
        HIP_DNN_GENERATE_SDK_HEADERS: OFF
