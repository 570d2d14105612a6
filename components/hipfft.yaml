schema: 1
summary: One FFT interface over rocFFT and cuFFT
homepage: https://github.com/ROCm/rocm-libraries/tree/develop/projects/hipfft
license: MIT
debian: {runtime: [libhipfft0], dev: [libhipfft-dev]}
needs: [hip, rocfft, rocm-cmake]
runtime-needs: [hip, rocfft]
build-depends: [cmake (>= 3.17)]
cmake:
  options:
    AMDGPU_TARGETS: ${GPU_TARGETS}  # else CMake tries the compiler on every default target
    CMAKE_CXX_COMPILER: hipcc
features:
  tests:
    option: BUILD_CLIENTS_TESTS
    needs: [hiprand]
    build-depends: [libboost-program-options-dev, libfftw3-dev, libgtest-dev]
gpu: {option: GPU_TARGETS}
outputs: [include/hipfft/hipfft.h, "lib/*libhipfft.so"]
versions:
  "6.1.2":
    source:
      url: pool/main/h/hipfft/hipfft_6.1.2.orig.tar.gz
      sha256: e3a8f4010c4da2f07b40437c0d42a509c847029ff1b2dda824c8652eb62547a1
    cmake:
      options:
        CMAKE_MODULE_PATH: ${PREFIX}/lib/cmake/hip
  "6.4.3":
    source:
      url: pool/main/h/hipfft/hipfft_6.4.3.orig.tar.gz
      sha256: 3850864e40005c2a9ea7aa17680235137837b3eea544a32895639a7be160e631
  "7.2.3":
    source:
      url: https://github.com/ROCm/rocm-libraries/archive/rocm-7.2.3.tar.gz
      sha256: 300cc50720d40bad7c7ed1f6d67e8c5ebecaba62c07a6ea1cc5813c0ea2e41b5
    cmake:
      source-dir: projects/hipfft
      options:
        CMAKE_MODULE_PATH: ${PREFIX}/lib/cmake/hip
    debian: {runtime: [libhipfft0, libhipfftw0], dev: [libhipfft-dev]}
  "10.1.0":
    source:
      url: https://github.com/ROCm/rocm-libraries/archive/refs/tags/therock-10.1.tar.gz
      sha256: 70e9a7e2118e44328fc2fb2d20f7d414cca6a8f7cbcefc0af245db1982129bf5
    cmake:
      source-dir: projects/hipfft
      options:
        BUILD_SHARED_LIBS: ON
        CMAKE_CXX_COMPILER: ${PREFIX}/bin/amdclang++
    debian: {runtime: [libhipfft0, libhipfftw0], dev: [libhipfft-dev]}
