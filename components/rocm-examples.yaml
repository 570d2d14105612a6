schema: 1
summary: Example programs for HIP and the ROCm libraries
homepage: https://github.com/ROCm/rocm-examples
license: MIT
# The examples of a library that is absent are skipped. Spack turns off those of hipTensor and
# rocprofiler-sdk in this release, so the two are left out here.
needs:
  - hip
  - hipblas
  - hipcub
  - hipfft
  - hipify
  - hiprand
  - hipsolver
  - hipsparse
  - rocblas
  - rocfft
  - rocsolver
  - rocsparse
  - rocthrust
  - rocwmma
runtime-needs: [hip, hipblas, hipfft, hiprand, hipsolver, hipsparse]
build-depends: [cmake (>= 3.21), glslang-tools, libglfw3-dev, libvulkan-dev, ninja-build]
cmake:
  generator: Ninja
  options:
    CMAKE_HIP_COMPILER: ${PREFIX}/lib/llvm/bin/clang++
    ROCM_ROOT: ${PREFIX}
gpu: {option: CMAKE_HIP_ARCHITECTURES}
outputs: [bin/hip_hello_world]
versions:
  "7.2.3":
    source:
      url: https://github.com/ROCm/rocm-examples/archive/rocm-7.2.3.tar.gz
      sha256: 523ed9d130338eb7f2b96005445bac132829bfb649d564df67672e1edce8e27a
