schema: 1
summary: Python bindings of rocDecode and rocJPEG
homepage: https://github.com/ROCm/rocPyDecode
license: MIT
needs: [rocdecode, rocjpeg]
runtime-needs: [rocdecode, rocjpeg]
build-depends:
  - cmake
  - libavcodec-dev
  - libavformat-dev
  - libdlpack-dev
  - pkgconf
  - pybind11-dev
  - python3-dev
depends: [python3, python3-numpy]
cmake:
  options:
    CMAKE_C_COMPILER: ${PREFIX}/bin/amdclang
    CMAKE_CXX_COMPILER: ${PREFIX}/bin/amdclang++
    CMAKE_INSTALL_LIBDIR: lib
    CMAKE_INSTALL_PREFIX_PYTHON: ${PREFIX}
gpu: {option: GPU_TARGETS}
outputs: [lib/rocpydecode*.so]
versions:
  "7.2.3":
    source:
      url: https://github.com/ROCm/rocPyDecode/archive/rocm-7.2.3.tar.gz
      sha256: b0c4abd1b1811b6950f76c698a855d0bae2e6694ce37e44ee8a172098a3b4aad
