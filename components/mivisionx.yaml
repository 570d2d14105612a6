schema: 1
summary: OpenVX and its computer vision and inference extensions
homepage: https://github.com/ROCm/MIVisionX
license: MIT
needs: [hip, migraphx, miopen, rpp]
runtime-needs: [hip, migraphx, miopen, rpp]
build-depends:
  - cmake
  - libavcodec-dev
  - libavformat-dev
  - libopencv-dev
  - libswscale-dev
  - pkgconf
  - python3
cmake:
  options:
    BACKEND: HIP
    CMAKE_C_COMPILER: ${PREFIX}/bin/amdclang
    CMAKE_CXX_COMPILER: ${PREFIX}/bin/amdclang++
    CMAKE_INSTALL_LIBDIR: lib
gpu: {option: GPU_TARGETS}
outputs: [bin/runvx, lib/libopenvx.so, lib/libvx_rpp.so]
versions:
  "7.2.3":
    source:
      url: https://github.com/ROCm/MIVisionX/archive/rocm-7.2.3.tar.gz
      sha256: 91d0cccdd5d9590dabfdfd60e4e5704359594c392d7bc6bcfb2ff2a7321269cf
