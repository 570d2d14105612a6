schema: 1
summary: The HSA runtime for AMD GPUs
homepage: https://github.com/ROCm/ROCR-Runtime
license: NCSA
aliases: [rocr, hsa-runtime]
debian: {runtime: [libhsa-runtime64-1], dev: [libhsa-runtime-dev]}
versions:
  "6.1.2":
    source:
      url:
        - pool/main/r/rocr-runtime/rocr-runtime_6.1.2.orig.tar.gz
        - https://github.com/ROCm/ROCR-Runtime/archive/rocm-6.1.2.tar.gz
      sha256: 6eb7a02e5f1e5e3499206b9e74c9ccdd644abaafa2609dea0993124637617866
    needs: [llvm-amdgpu, rocm-device-libs, roct-thunk-interface]
    build-depends: [cmake, libdrm-dev, libelf-dev, pkgconf, xxd]
    cmake:
      source-dir: src
      options:
        # It calls libdrm_amdgpu and links only libdrm. Later versions get both with their thunk.
        CMAKE_CXX_STANDARD_LIBRARIES: -ldrm_amdgpu
  "4.5.0":
    source:
      url: https://github.com/ROCm/ROCR-Runtime/archive/rocm-4.5.0.tar.gz
      sha256: fbf550f243dddfef46a716e360b77c43886fed3eef67215ab9dab1c82f3851ca
    needs: [llvm-amdgpu, rocm-device-libs, roct-thunk-interface]
    build-depends: [cmake, libdrm-dev, libelf-dev, libnuma-dev, xxd]
    # This version does not compile once a build type turns assertions off.
    cmake: {source-dir: src, build-type: None}
    outputs: [include/hsa/hsa.h]
  "6.4.3":
    source:
      url: pool/main/r/rocr-runtime/rocr-runtime_6.4.3+dfsg.orig.tar.xz
      sha256: 1a19936c406071cd3e8868ef5263415568327137c96bcbb9452af331a9dfe46f
    patches: [rocr-runtime/no-gfx940.patch]
    needs: [llvm-amdgpu, rocm-device-libs]
    build-depends: [cmake, libdrm-dev, libelf-dev, libnuma-dev, pkgconf, xxd]
    # The thunk is a static library here, and its CMake config names these.
    depends: [libdrm-dev, libnuma-dev]
    cmake:
      options:
        CMAKE_CXX_FLAGS: -include cstdint  # GCC 16's headers no longer bring it along
    outputs: ["lib/*libhsa-runtime64.so.1", "lib/*libhsakmt.a", include/hsa/hsa.h]
    debian: {runtime: [libhsa-runtime64-1], dev: [libhsa-runtime-dev, libhsakmt-dev]}
  "7.2.3":
    source:
      url: https://github.com/ROCm/rocm-systems/archive/rocm-7.2.3.tar.gz
      sha256: e90cfd8694af28a56433c8827a581ee12a4ba835f0d952436741d9e0f3f8685b
    needs: [llvm-amdgpu, rocm-core, rocm-device-libs, rocprofiler-register]
    runtime-needs: [rocprofiler-register]
    build-depends: [cmake, libdrm-dev, libelf-dev, libnuma-dev, pkgconf, python3, xxd]
    # The thunk is a static library here, and its CMake config names these.
    depends: [libdrm-dev, libnuma-dev]
    cmake:
      source-dir: projects/rocr-runtime
      options: {BUILD_SHARED_LIBS: ON, CMAKE_INSTALL_LIBDIR: lib}
    outputs: [lib/libhsa-runtime64.so.1, lib/libhsakmt.a, include/hsa/hsa.h]
    debian: {runtime: [libhsa-runtime64-1], dev: [libhsa-runtime-dev, libhsakmt-dev]}
  "10.1.0":
    source:
      url: https://github.com/ROCm/rocm-systems/archive/refs/tags/therock-10.1.tar.gz
      sha256: 31dc4296cb15c3eada729743731d236ee4a52e4a2a301b9da9075b94c012be19
    needs: [llvm-amdgpu, rocm-core, rocm-device-libs, rocprofiler-register]
    runtime-needs: [rocprofiler-register, roct-thunk-interface]
    build-depends: [cmake, libdrm-dev, libelf-dev, libnuma-dev, libsimde-dev, pkgconf, python3, xxd]
    steps:
      - >-
        cmake -S projects/rocr-runtime -B /build/obj -DCMAKE_BUILD_TYPE=Release
        -DCMAKE_INSTALL_PREFIX="$PREFIX" -DCMAKE_INSTALL_LIBDIR=lib -DBUILD_SHARED_LIBS=ON
      - cmake --build /build/obj --parallel "$JOBS"
      - cmake --install /build/obj
      # The runtime links a thunk of its own. The installed one is roct-thunk-interface's.
      - find "$DESTDIR$PREFIX" -name '*hsakmt*' -prune -exec rm -r {} +
    outputs: [lib/libhsa-runtime64.so.1, include/hsa/hsa.h]
