schema: 1
summary: Fast Fourier transforms for AMD GPUs
homepage: https://github.com/ROCm/rocm-libraries/tree/develop/projects/rocfft
license: MIT
debian: {runtime: [librocfft0], dev: [librocfft-dev]}
needs: [hip, rocm-cmake]
runtime-needs: [hip]
build-depends: [cmake (>= 3.16), libsqlite3-dev, ninja-build, python3]
cmake:
  generator: Ninja
  options:
    AMDGPU_TARGETS: ${GPU_TARGETS}  # else CMake tries the compiler on every default target
    CMAKE_CXX_COMPILER: hipcc
    SQLITE_USE_SYSTEM_PACKAGE: ON
features:
  # Kernels that are compiled ahead of time. Without them, each is compiled on its first use.
  kernel-cache: {option: ROCFFT_KERNEL_CACHE_ENABLE, default: true}
  tests:
    option: BUILD_CLIENTS_TESTS
    needs: [hiprand]
    build-depends: [libboost-program-options-dev, libfftw3-dev, libgtest-dev]
gpu: {option: GPU_TARGETS}
outputs: [include/rocfft/rocfft.h, "lib/*librocfft.so"]
versions:
  "6.1.2":
    source:
      url: pool/main/r/rocfft/rocfft_6.1.2.orig.tar.gz
      sha256: f09387abf7d560ddfd01039af91597e4d455b2d38d4371337f12ab1e8a21f0f6
  "6.4.3":
    source:
      url: pool/main/r/rocfft/rocfft_6.4.3.orig.tar.gz
      sha256: 9ccd198ab1ec1b729992d00fbe5f9e3955ed77690974d8bd1b713539b6c21c7e
  "7.2.3":
    source:
      url: https://github.com/ROCm/rocm-libraries/archive/rocm-7.2.3.tar.gz
      sha256: 300cc50720d40bad7c7ed1f6d67e8c5ebecaba62c07a6ea1cc5813c0ea2e41b5
    extra-sources: &sqlite
      sqlite:  # upstream asks for 3.50.2, and trixie's is older
        url: https://sqlite.org/2025/sqlite-amalgamation-3500200.zip
        sha256: 387991de2834b5da2894119ff4173a9ea0779ea55ebcf53d9a40b24d1dc2484e
    build-depends: [cmake (>= 3.16), ninja-build, python3]
    cmake:
      source-dir: projects/rocfft
      options:
        FETCHCONTENT_SOURCE_DIR_SQLITE_LOCAL: /build/sources/sqlite
        SQLITE_USE_SYSTEM_PACKAGE: OFF
  "10.1.0":
    source:
      url: https://github.com/ROCm/rocm-libraries/archive/refs/tags/therock-10.1.tar.gz
      sha256: 70e9a7e2118e44328fc2fb2d20f7d414cca6a8f7cbcefc0af245db1982129bf5
    extra-sources: *sqlite
    build-depends: [cmake (>= 3.16), ninja-build, python3]
    cmake:
      source-dir: projects/rocfft
      options:
        BUILD_SHARED_LIBS: ON
        CMAKE_CXX_COMPILER: ${PREFIX}/bin/amdclang++
        FETCHCONTENT_SOURCE_DIR_SQLITE_LOCAL: /build/sources/sqlite
        SQLITE_USE_SYSTEM_PACKAGE: OFF
