schema: 1
summary: MLIR generator of convolution and matrix multiplication kernels
homepage: https://github.com/ROCm/rocMLIR
license: Apache-2.0 WITH LLVM-exception
needs: [hip, rocm-cmake]
build-depends: [cmake (>= 3.20), libzstd-dev, ninja-build, pybind11-dev, python3-dev, zlib1g-dev]
# The tarball holds an LLVM of its own, which is built too.
cmake:
  generator: Ninja
  options:
    BUILD_FAT_LIBROCKCOMPILER: ON
    CMAKE_C_COMPILER: ${PREFIX}/bin/amdclang
    CMAKE_CXX_COMPILER: ${PREFIX}/bin/amdclang++
    LLVM_INCLUDE_TESTS: OFF
memory-per-job: 2G
outputs: [lib/librockCompiler.a]
versions:
  "7.2.3":
    source:
      url: https://github.com/ROCm/rocMLIR/archive/rocm-7.2.3.tar.gz
      sha256: 415eacd1fbd916e2f62cd7b8acad0bf8b66cdac0211ebce09eca931843c2dce2
