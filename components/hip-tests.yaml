schema: 1
summary: The HIP runtime's conformance tests
homepage: https://github.com/ROCm/rocm-systems/tree/develop/projects/hip-tests
license: MIT
needs: [hip, hipify, rocm-cmake, rocm-core, rocminfo]
runtime-needs: [hip]
build-depends: [cmake (>= 3.16.8), git, libnuma-dev, python3]
depends: [cmake]
# Steps, because the tests are not part of the default target.
steps:
  - >-
    cmake -S projects/hip-tests/catch -B /build/obj -DCMAKE_BUILD_TYPE=Release
    -DCMAKE_INSTALL_PREFIX="$PREFIX" -DHIP_PATH="$PREFIX" -DROCM_PATH="$PREFIX" -DHIP_PLATFORM=amd
    -DCMAKE_CXX_COMPILER="$PREFIX/bin/hipcc" -DCMAKE_HIP_ARCHITECTURES="$GPU_TARGETS"
    -DOFFLOAD_ARCH_STR="--offload-arch=$(echo "$GPU_TARGETS" | sed 's/;/ --offload-arch=/g')"
  - cmake --build /build/obj --parallel "$JOBS" --target build_tests
  - cmake --install /build/obj
gpu: {option: CMAKE_HIP_ARCHITECTURES}
memory-per-job: 2G
outputs: [share/hip/catch_tests/*]
versions:
  "7.2.3":
    source:
      url: https://github.com/ROCm/rocm-systems/archive/rocm-7.2.3.tar.gz
      sha256: e90cfd8694af28a56433c8827a581ee12a4ba835f0d952436741d9e0f3f8685b
  "10.1.0":
    source:
      url: https://github.com/ROCm/rocm-systems/archive/refs/tags/therock-10.1.tar.gz
      sha256: 31dc4296cb15c3eada729743731d236ee4a52e4a2a301b9da9075b94c012be19
    needs: [hip, rocm-cmake]
    build-depends: [catch2, cmake (>= 3.16.8), git, libnuma-dev, python3, python3-yaml]
