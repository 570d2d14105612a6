schema: 1
summary: LAPACK routines for AMD GPUs
homepage: https://github.com/ROCm/rocm-libraries/tree/develop/projects/rocsolver
license: BSD-2-Clause
debian: {runtime: [librocsolver0], dev: [librocsolver-dev]}
needs: [hip, rocblas, rocm-cmake, rocprim]
runtime-needs: [hip, rocblas]
build-depends: [cmake, libfmt-dev, ninja-build]
cmake:
  generator: Ninja
  options: {CMAKE_CXX_COMPILER: hipcc}
features:
  # Kernels for each small matrix size, which are most of the build.
  small-sizes: {option: OPTIMAL, default: true}
gpu: {option: GPU_TARGETS}
memory-per-job: 3G
outputs: [include/rocsolver/rocsolver.h, "lib/*librocsolver.so"]
versions:
  "5.5.1":
    source:
      url: pool/main/r/rocsolver/rocsolver_5.5.1.orig.tar.gz
      sha256: 8bf843e42d2e89203ea5fdb6e6082cea90da8d02920ab4c09bcc2b6f69909760
    needs: [hip, rocblas, rocm-cmake]
    cmake:
      options: {BUILD_FILE_REORG_BACKWARD_COMPATIBILITY: OFF}
    gpu: {option: AMDGPU_TARGETS}
  "6.4.3":
    source:
      url: pool/main/r/rocsolver/rocsolver_6.4.3.orig.tar.gz
      sha256: 6c2c6019eaf49abb30fc54f09b3d755ebcfbbd30d9b71052aa13bb0cbc26d2bb
  "7.2.3":
    source:
      url: https://github.com/ROCm/rocm-libraries/archive/rocm-7.2.3.tar.gz
      sha256: 300cc50720d40bad7c7ed1f6d67e8c5ebecaba62c07a6ea1cc5813c0ea2e41b5
    build-depends: [cmake, gfortran, libfmt-dev, ninja-build]
    cmake:
      source-dir: projects/rocsolver
      options:
        CMAKE_CXX_COMPILER: ${PREFIX}/bin/amdclang++
    features:
      # Links rocSPARSE, which is otherwise loaded on demand. It does not compile without a patch.
      sparse: {option: BUILD_WITH_SPARSE, needs: [rocsparse]}
  "10.1.0":
    source:
      url: https://github.com/ROCm/rocm-libraries/archive/refs/tags/therock-10.1.tar.gz
      sha256: 70e9a7e2118e44328fc2fb2d20f7d414cca6a8f7cbcefc0af245db1982129bf5
    build-depends: [cmake, gfortran, libfmt-dev, ninja-build]
    cmake:
      source-dir: projects/rocsolver
      options:
        BUILD_WITH_SPARSE: OFF
        CMAKE_CXX_COMPILER: ${PREFIX}/bin/amdclang++
