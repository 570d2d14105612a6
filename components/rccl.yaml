schema: 1
summary: Collective communication between GPUs
homepage: https://github.com/ROCm/rccl
license: BSD-3-Clause
debian: {runtime: [librccl1], dev: [librccl-dev]}
cmake: {generator: Ninja}
features:
  tests: {option: BUILD_TESTS, build-depends: [libgtest-dev]}
outputs: [include/rccl/rccl.h, "lib/*librccl.so"]
versions:
  "5.4.3":
    source:
      url: pool/main/r/rccl/rccl_5.4.3.orig.tar.gz
      sha256: a2524f602bd7b3b6afeb8ba9aff660216ee807fa836e46442d068b5ed5f51a4d
    needs: [hip, rocm-cmake, rocm-smi-lib]
    runtime-needs: [hip]
    build-depends: [cmake, ninja-build]
    cmake:
      options:
        BUILD_FILE_REORG_BACKWARD_COMPATIBILITY: OFF
        CMAKE_CXX_COMPILER: hipcc
        # Else its absence shows only after the device code, which is most of the build.
        CMAKE_REQUIRE_FIND_PACKAGE_rocm_smi: ON
    gpu: {option: AMDGPU_TARGETS}
    memory-per-job: 4G
  "7.2.3":
    source:
      url: https://github.com/ROCm/rccl/archive/rocm-7.2.3.tar.gz
      sha256: 0cb83b3a0552d8b38b05c182753c68dd15432d99769da6aead889e30f14367d7
    needs: [hip, hipify, rocm-cmake, rocm-core, rocm-smi-lib, rocprofiler-register, roctracer]
    runtime-needs: [hip, rocm-smi-lib, rocprofiler-register, roctracer]
    build-depends: [cmake (>= 3.16), git, libdrm-dev, libfmt-dev, ninja-build, python3]
    cmake:
      options:
        CMAKE_C_COMPILER: ${PREFIX}/bin/amdclang
        CMAKE_CXX_COMPILER: ${PREFIX}/bin/amdclang++
        ENABLE_MSCCLPP: OFF  # a git submodule, which the tarball lacks
    gpu:
      option: GPU_TARGETS
      supported:
        [gfx906, gfx908, gfx90a, gfx942, gfx950, gfx1030,
         gfx1100, gfx1101, gfx1102, gfx1200, gfx1201]
    memory-per-job: 8G  # Spack's figure
  "10.1.0":
    source:
      url: https://github.com/ROCm/rocm-systems/archive/refs/tags/therock-10.1.tar.gz
      sha256: 31dc4296cb15c3eada729743731d236ee4a52e4a2a301b9da9075b94c012be19
    needs: [amdsmi, hip, hipify, rocm-cmake, rocm-core, rocprofiler-register, roctracer]
    runtime-needs: [amdsmi, hip, rocprofiler-register, roctracer]
    build-depends: [cmake (>= 3.16), git, libdrm-dev, libfmt-dev, ninja-build, python3]
    cmake:
      source-dir: projects/rccl
      options:
        CMAKE_C_COMPILER: ${PREFIX}/bin/amdclang
        CMAKE_CXX_COMPILER: ${PREFIX}/bin/amdclang++
        ENABLE_MSCCLPP: OFF
        ENABLE_MSCCL_KERNEL: OFF
        EXPLICIT_ROCM_VERSION: 10.1.0
    gpu:
      option: GPU_TARGETS
      supported:
        [gfx900, gfx906, gfx908, gfx90a, gfx90c, gfx942, gfx950, gfx1010, gfx1011, gfx1012,
         gfx1030, gfx1031, gfx1032, gfx1033, gfx1034, gfx1035, gfx1036,
         gfx1100, gfx1101, gfx1102, gfx1151, gfx1200, gfx1201, gfx1250]
    memory-per-job: 8G
