schema: 1
summary: BLAS for AMD GPUs
homepage: https://github.com/ROCm/rocm-libraries/tree/develop/projects/rocblas
license: MIT
debian: {runtime: [librocblas5], dev: [librocblas-dev]}
needs: [hip, rocm-cmake]
runtime-needs: [hip]
build-depends: [cmake (>= 3.24.4), libmsgpack-cxx-dev, python3-joblib, python3-msgpack, python3-venv, python3-yaml]
cmake:
  source-dir: projects/rocblas
  options: {BUILD_WITH_PIP: OFF, CMAKE_CXX_COMPILER: "${PREFIX}/bin/amdclang++"}
gpu: {option: GPU_TARGETS}
versions:
  "7.2.3":
    source:
      url: https://github.com/ROCm/rocm-libraries/archive/rocm-7.2.3.tar.gz
      sha256: 300cc50720d40bad7c7ed1f6d67e8c5ebecaba62c07a6ea1cc5813c0ea2e41b5
