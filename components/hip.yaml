schema: 1
summary: The HIP runtime, its headers and the run-time compiler
homepage: https://github.com/ROCm/rocm-systems/tree/develop/projects/clr
license: MIT
aliases: [clr, hipamd, hip-clr]
debian: {runtime: [libamdhip64-5, libhiprtc-builtins5], dev: [libamdhip64-dev]}
versions:
  "5.7.1":
    source: &clr-5
      url:
        - pool/main/r/rocm-hipamd/rocm-hipamd_5.7.1.orig.tar.gz
        - https://github.com/ROCm/clr/archive/refs/tags/rocm-5.7.1.tar.gz
      sha256: c78490335233a11b4d8a5426ace7417c555f5e2325de10422df06c0f0f00f7eb
    # scripts/hip-stand-in makes substitutes for these two: see docs/reference/graphs.md.
    extra-sources: &extras-5
      hip:
        url: https://github.com/ROCm/HIP/archive/rocm-5.7.1.tar.gz
        sha256: ea34c75d2cff366fcdd45109c5be460a48d4fcf72b8a534368b54eae5d05db0e
      hipcc:
        url:
          - pool/main/r/rocm-hipamd/rocm-hipamd_5.7.1.orig-hipcc.tar.gz
          - https://github.com/ROCm/HIPCC/archive/refs/tags/rocm-5.7.1.tar.gz
        sha256: d47d27ef2b5de7f49cdfd8547832ac9b437a32e6fc6f0e9c1646f4b704c90aee
    needs: [comgr, llvm-amdgpu, rocr-runtime]
    # This version holds hipcc, so `needs: [hip]` compiles a kernel.
    runtime-needs: [comgr, llvm-amdgpu, rocm-device-libs, rocminfo, rocr-runtime]
    build-depends: [cmake, libgl-dev, libnuma-dev]
    build-conflicts: [git]  # it changes the version string
    depends: [clang-tools-17, file, libclang-rt-17-dev, perl]
    cmake:
      options:
        CLR_BUILD_HIP: ON
        CLR_BUILD_OCL: OFF
        CMAKE_INSTALL_LIBDIR: lib  # where hipcc looks
        FILE_REORG_BACKWARD_COMPATIBILITY: OFF
        HIPCC_BIN_DIR: /build/sources/hipcc/bin
        HIP_COMMON_DIR: /build/sources/hip
        HIP_PLATFORM: amd
        ROCM_PATH: ${PREFIX}
        USE_PROF_API: OFF  # it needs CppHeaderParser, which trixie does not package
        __HIP_ENABLE_PCH: OFF  # the precompiled header holds a process id
    run-env:
      DEVICE_LIB_PATH: ${PREFIX}/lib/llvm-17/lib/clang/17/amdgcn/bitcode
      HIP_CLANG_PATH: /usr/lib/llvm-17/bin
      HIP_PLATFORM: amd
      ROCM_PATH: ${PREFIX}
    outputs: [bin/hipcc, lib/libamdhip64.so.5, lib/libhiprtc.so.5, include/hip/hip_runtime.h]
    debian: {runtime: [libamdhip64-5, libhiprtc-builtins5], dev: [libamdhip64-dev, hipcc]}
  "5.7.1-nvidia":
    summary: HIP's headers and hipcc for the NVIDIA platform
    source: *clr-5
    extra-sources: *extras-5
    runtime-needs: [cuda-without-driver]
    build-depends: [cmake]
    build-conflicts: [git]  # it changes the version string
    depends: [file, perl]
    incompatible:
      - packages: [nvidia-cuda-dev (>= 13)]
        reason: the headers of HIP 5.7.1 do not compile with CUDA 13 or later
    cmake:
      options:
        CLR_BUILD_HIP: ON
        CLR_BUILD_OCL: OFF
        CMAKE_INSTALL_LIBDIR: lib  # where hipcc looks
        FILE_REORG_BACKWARD_COMPATIBILITY: OFF
        HIPCC_BIN_DIR: /build/sources/hipcc/bin
        HIP_COMMON_DIR: /build/sources/hip
        HIP_PLATFORM: nvidia
        ROCM_PATH: ${PREFIX}
    run-env:
      # With /usr, hipcc passes -isystem /usr/include, which breaks #include_next.
      CUDA_PATH: /usr/lib/nvidia-cuda-toolkit
      HIP_COMPILER: nvcc
      HIP_PATH: ${PREFIX}
      HIP_PLATFORM: nvidia
      HIP_RUNTIME: cuda
    outputs: [bin/hipcc, include/hip/hip_runtime.h, include/hip/nvidia_detail/nvidia_hip_runtime.h]
    debian: {}
  "6.4.3":
    source:
      url:
        - pool/main/r/rocm-hipamd/rocm-hipamd_6.4.3.orig.tar.gz
        - https://github.com/ROCm/clr/archive/refs/tags/rocm-6.4.3.tar.gz
      sha256: aa7c9d9d7da3b5fc944b17ca7c032e8924a8dc327ec79eb8cb7f0c9df6fa76dc
    # scripts/hip-stand-in makes a substitute for this: see docs/reference/graphs.md.
    extra-sources:
      hip:
        url: https://github.com/ROCm/HIP/archive/rocm-6.4.3.tar.gz
        sha256: 3def2459ca9258f04d35d1d3b0173237cea2b963814886bb8af6a0e317718d3d
    patches: [hip/cmake-4.patch, hip/without-hipcc.patch]
    needs: [comgr, llvm-amdgpu, rocr-runtime]
    # hipcc brings the compiler and the device libraries, so `needs: [hip]` compiles a kernel.
    runtime-needs: [comgr, hipcc, rocminfo, rocr-runtime]
    build-depends: [cmake, libgl-dev, libnuma-dev]
    build-conflicts: [git]  # it changes the version string
    cmake:
      options:
        CLR_BUILD_HIP: ON
        CLR_BUILD_OCL: OFF
        CMAKE_CXX_FLAGS: -w  # with GCC it sets -Werror, which each new GCC trips
        CMAKE_INSTALL_LIBDIR: lib  # where hipcc looks
        FILE_REORG_BACKWARD_COMPATIBILITY: OFF
        HIPCC_BIN_DIR: ""  # else a second copy of hipcc is installed
        HIP_COMMON_DIR: /build/sources/hip
        HIP_ENABLE_ROCPROFILER_REGISTER: OFF
        HIP_PLATFORM: amd
        ROCM_PATH: ${PREFIX}
        USE_PROF_API: OFF  # it needs CppHeaderParser
        __HIP_ENABLE_PCH: OFF  # the precompiled header holds a process id
    outputs: [lib/libamdhip64.so.6, lib/libhiprtc.so.6, include/hip/hip_runtime.h]
    debian:
      runtime: [libamdhip64-6, libhiprtc6, libhiprtc-builtins6]
      dev: [libamdhip64-dev]
  "7.2.3":
    source:
      url: https://github.com/ROCm/rocm-systems/archive/rocm-7.2.3.tar.gz
      sha256: e90cfd8694af28a56433c8827a581ee12a4ba835f0d952436741d9e0f3f8685b
    # The profiling header is generated with CppHeaderParser, which trixie does not package.
    wheels: &header-parser
      - name: robotpy-cppheaderparser==3.3.0
        sha256: d15244f14fd0359b8d95b31370db00632191a7969dc32e609cb562579d1f01f7
    env: &header-parser-path
      PYTHONPATH: /build/wheels/robotpy_cppheaderparser-3.3.0-py3-none-any.whl
    needs:
      [comgr, hipcc, llvm-amdgpu, rocm-core, rocm-device-libs, rocprofiler-register, rocr-runtime]
    # hipcc brings the compiler and the device libraries, so `needs: [hip]` compiles a kernel.
    runtime-needs: [comgr, hipcc, rocm-core, rocminfo, rocprofiler-register, rocr-runtime]
    build-depends:
      - cmake (>= 3.16.8)
      - libgl-dev
      - libnuma-dev
      - libzstd-dev
      - mesa-common-dev
      - perl
      - python3
      - python3-ply
      - zlib1g-dev
    cmake:
      source-dir: projects/clr
      options:
        CLR_BUILD_HIP: ON
        CLR_BUILD_OCL: OFF
        CMAKE_CXX_FLAGS: -w  # with GCC it sets -Werror, which each new GCC trips
        CMAKE_INSTALL_LIBDIR: lib
        HIPCC_BIN_DIR: ""  # else a second copy of hipcc is installed
        HIP_COMMON_DIR: /build/src/projects/hip
        HIP_LLVM_ROOT: ${PREFIX}/lib/llvm
        HIP_PLATFORM: amd
        PROF_API_HEADER_PATH: /build/src/projects/roctracer/inc/ext
        ROCM_PATH: ${PREFIX}
        __HIP_ENABLE_PCH: OFF  # the precompiled header holds a process id
    outputs: &outputs-7
      - lib/libamdhip64.so.7
      - lib/libhiprtc.so.7
      - lib/cmake/hip/hip-config.cmake
      - include/hip/hip_runtime.h
    debian: &debian-7
      runtime: [libamdhip64-7, libhiprtc7, libhiprtc-builtins7]
      dev: [libamdhip64-dev]
  "10.1.0":
    source:
      url: https://github.com/ROCm/rocm-systems/archive/refs/tags/therock-10.1.tar.gz
      sha256: 31dc4296cb15c3eada729743731d236ee4a52e4a2a301b9da9075b94c012be19
    wheels: *header-parser
    env: *header-parser-path
    needs:
      - comgr
      - hipcc
      - llvm-amdgpu
      - rocm-cmake
      - rocm-core
      - rocm-device-libs
      - rocm-kpack
      - rocprofiler-register
      - rocr-runtime
    runtime-needs:
      [comgr, hipcc, rocm-core, rocm-kpack, rocminfo, rocprofiler-register, rocr-runtime]
    build-depends:
      - cmake (>= 3.16.8)
      - libgl-dev
      - libnuma-dev
      - libsimde-dev
      - libzstd-dev
      - mesa-common-dev
      - perl
      - python3
      - python3-ply
      - zlib1g-dev
    cmake:
      source-dir: projects/clr
      options:
        CLR_BUILD_HIP: ON
        CLR_BUILD_OCL: OFF
        CMAKE_CXX_FLAGS: -w  # with GCC it sets -Werror, which each new GCC trips
        CMAKE_INSTALL_LIBDIR: lib
        HIPCC_BIN_DIR: ""  # else a second copy of hipcc is installed
        HIP_COMMON_DIR: /build/src/projects/hip
        HIP_LLVM_ROOT: ${PREFIX}/lib/llvm
        HIP_PLATFORM: amd
        PROF_API_HEADER_PATH: /build/src/projects/roctracer/inc/ext
        ROCM_KPACK_ENABLED: ON  # to load libraries whose GPU code is split off
        ROCM_PATH: ${PREFIX}
        __HIP_ENABLE_PCH: OFF  # the precompiled header holds a process id
    outputs: *outputs-7
    debian: *debian-7
