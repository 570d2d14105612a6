schema: 1
summary: Random number generators for AMD GPUs
homepage: https://github.com/ROCm/rocm-libraries/tree/develop/projects/rocrand
license: MIT
debian: {runtime: [librocrand1], dev: [librocrand-dev]}
needs: [hip, rocm-cmake]
runtime-needs: [hip]
build-depends: [cmake (>= 3.16)]
cmake:
  options: {CMAKE_CXX_COMPILER: hipcc}
features:
  tests: {option: BUILD_TEST, build-depends: [libgtest-dev]}
gpu: {option: GPU_TARGETS}
outputs: [include/rocrand/rocrand.h, "lib/*librocrand.so"]
versions:
  "5.7.1":
    source:
      url: pool/main/r/rocrand/rocrand_5.7.1.orig.tar.gz
      sha256: 885cd905bbd23d02ba8f3f87d5c0b79bc44bd020ea9af190f3959cf5aa33d07d
    cmake:
      options:
        BUILD_FILE_REORG_BACKWARD_COMPATIBILITY: OFF
        BUILD_HIPRAND: OFF  # a git submodule, which the tarball lacks
    gpu: {option: AMDGPU_TARGETS}
    # Or else hipcc searches the machine for GPUs in each of CMake's probes.
    env: {HCC_AMDGPU_TARGET: "${GPU_TARGETS_COMMAS}"}
    test-depends: [libgtest-dev]
    test-build:
      - cmake -DBUILD_TEST=ON /build/obj && cmake --build /build/obj
    test:
      # The others need a GPU.
      - ctest --test-dir /build/obj --output-on-failure --no-tests=error -R '_distribution$|_linkage$'
  "6.4.3":
    source:
      url: pool/main/r/rocrand/rocrand_6.4.3.orig.tar.gz
      sha256: 6d174b679c1829e1740d8cb2a59bb43b7a34bd42e9234026860762ead90cccf9
  "7.2.3":
    source:
      url: https://github.com/ROCm/rocm-libraries/archive/rocm-7.2.3.tar.gz
      sha256: 300cc50720d40bad7c7ed1f6d67e8c5ebecaba62c07a6ea1cc5813c0ea2e41b5
    cmake: {source-dir: projects/rocrand}
  "10.1.0":
    source:
      url: https://github.com/ROCm/rocm-libraries/archive/refs/tags/therock-10.1.tar.gz
      sha256: 70e9a7e2118e44328fc2fb2d20f7d414cca6a8f7cbcefc0af245db1982129bf5
    cmake:
      source-dir: projects/rocrand
      options:
        CMAKE_CXX_COMPILER: ${PREFIX}/bin/amdclang++
