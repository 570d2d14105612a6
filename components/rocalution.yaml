schema: 1
summary: Iterative solvers for sparse systems
homepage: https://github.com/ROCm/rocALUTION
license: MIT
debian: {runtime: [librocalution1], dev: [librocalution-dev]}
needs: [hip, rocblas, rocm-cmake, rocprim, rocrand, rocsparse]
runtime-needs: [hip, rocblas, rocrand, rocsparse]
build-depends: [cmake, git, pkgconf]
cmake:
  options:
    BUILD_CLIENTS_SAMPLES: OFF
    CMAKE_CXX_COMPILER: ${PREFIX}/bin/amdclang++
    CMAKE_MODULE_PATH: ${PREFIX}/lib/cmake/hip
    SUPPORT_HIP: ON
    SUPPORT_OMP: ON
features:
  mpi: {option: SUPPORT_MPI, build-depends: [mpi-default-dev]}
gpu: {option: GPU_TARGETS}
outputs: [include/rocalution/rocalution.hpp, lib/librocalution.so, lib/librocalution_hip.so]
versions:
  "7.2.3":
    source:
      url: https://github.com/ROCm/rocALUTION/archive/rocm-7.2.3.tar.gz
      sha256: 6092bf6f59435b573f6d44fd4e78aa515f2e1f0c1b516f2d9f4e76a5a0fbd049
