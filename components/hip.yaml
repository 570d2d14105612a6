schema: 1
summary: The HIP runtime, its headers and the run-time compiler
homepage: https://github.com/ROCm/rocm-systems/tree/develop/projects/clr
license: MIT
aliases: [clr, hipamd, hip-clr]
debian: {runtime: [libamdhip64-5, libhiprtc-builtins5], dev: [libamdhip64-dev]}
versions:
  "7.2.3":
    source:
      url: https://github.com/ROCm/rocm-systems/archive/rocm-7.2.3.tar.gz
      sha256: e90cfd8694af28a56433c8827a581ee12a4ba835f0d952436741d9e0f3f8685b
    # The profiling header is generated with CppHeaderParser, which trixie does not package.
    wheels:
      - name: robotpy-cppheaderparser==5.1.2
        sha256: 2e77a334de80e9f39776356d2feabe8418f67954240e9bee83ce94593aaa1ef5
    env:
      PYTHONPATH: /build/wheels/robotpy_cppheaderparser-5.1.2-py3-none-any.whl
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
        CMAKE_INSTALL_LIBDIR: lib
        HIPCC_BIN_DIR: ""  # else a second copy of hipcc is installed
        HIP_COMMON_DIR: /build/src/projects/hip
        HIP_LLVM_ROOT: ${PREFIX}/lib/llvm
        HIP_PLATFORM: amd
        PROF_API_HEADER_PATH: /build/src/projects/roctracer/inc/ext
        ROCM_PATH: ${PREFIX}
    outputs:
      - lib/libamdhip64.so.7
      - lib/libhiprtc.so.7
      - lib/cmake/hip/hip-config.cmake
      - include/hip/hip_runtime.h
    debian:
      runtime: [libamdhip64-7, libhiprtc7, libhiprtc-builtins7]
      dev: [libamdhip64-dev]
