schema: 1
summary: Iterative solvers for sparse systems
homepage: https://github.com/ROCm/rocALUTION
license: MIT
needs: [hip, rocblas, rocm-cmake, rocprim, rocrand, rocsparse]
runtime-needs: [hip, rocblas, rocrand, rocsparse]
cmake:
  options:
    BUILD_CLIENTS_SAMPLES: OFF
    SUPPORT_HIP: ON
    SUPPORT_OMP: ON
features:
  mpi: {option: SUPPORT_MPI, build-depends: [mpi-default-dev]}
gpu: {option: GPU_TARGETS}
outputs: [include/rocalution/rocalution.hpp, "lib/*librocalution.so", "lib/*librocalution_hip.so"]
versions:
  "5.7.1":
    source:
      url: pool/main/r/rocalution/rocalution_5.7.1.orig.tar.gz
      sha256: b95afa1285759843c5fea1ad6e1c1edf283922e0d448db03a3e1f42b6942bc24
    build-depends: [cmake]
    # Its CMake config looks for OpenMP, which hipcc lacks without this.
    depends: [libomp-17-dev]
    estimate: {cpu: 6m}
    cmake:
      options:
        BUILD_FILE_REORG_BACKWARD_COMPATIBILITY: OFF
        # FindHIP.cmake, ours or Debian's, finds neither itself nor the compiler without these.
        CMAKE_MODULE_PATH: ${PREFIX}/lib/cmake/hip;/usr/lib/x86_64-linux-gnu/cmake/hip
        HIP_ROOT_DIR: ${PREFIX}
        ROCM_PATH: ${PREFIX}
    gpu: {option: AMDGPU_TARGETS}
    debian: {runtime: [librocalution0], dev: [librocalution-dev]}
  "7.2.3":
    source:
      url: https://github.com/ROCm/rocALUTION/archive/rocm-7.2.3.tar.gz
      sha256: 6092bf6f59435b573f6d44fd4e78aa515f2e1f0c1b516f2d9f4e76a5a0fbd049
    build-depends: [cmake, git, pkgconf]
    cmake:
      options:
        CMAKE_CXX_COMPILER: ${PREFIX}/bin/amdclang++
        CMAKE_MODULE_PATH: ${PREFIX}/lib/cmake/hip
    debian: {runtime: [librocalution1], dev: [librocalution-dev]}
  "10.1.0":
    source:
      url: https://github.com/ROCm/rocm-libraries/archive/refs/tags/therock-10.1.tar.gz
      sha256: 70e9a7e2118e44328fc2fb2d20f7d414cca6a8f7cbcefc0af245db1982129bf5
    build-depends: [cmake, git, pkgconf]
    cmake:
      source-dir: projects/rocalution
      options:
        BUILD_CLIENTS_BENCHMARKS: OFF
        CMAKE_CXX_COMPILER: ${PREFIX}/bin/amdclang++
        CMAKE_MODULE_PATH: ${PREFIX}/lib/cmake/hip
    debian: {runtime: [librocalution1], dev: [librocalution-dev]}
