schema: 1
summary: JPEG decoding on the GPU's media engines
homepage: https://github.com/ROCm/rocJPEG
license: MIT
needs: [hip]
runtime-needs: [hip]
build-depends: [cmake, libdrm-dev, libva-dev (>= 2.16), pkgconf]
depends: [mesa-va-drivers]
cmake:
  options:
    CMAKE_C_COMPILER: ${PREFIX}/bin/amdclang
    CMAKE_CXX_COMPILER: ${PREFIX}/bin/amdclang++
    CMAKE_INSTALL_LIBDIR: lib
gpu: {option: GPU_TARGETS}
outputs: [include/rocjpeg/rocjpeg.h, lib/librocjpeg.so]
versions:
  "7.2.3":
    source:
      url: https://github.com/ROCm/rocJPEG/archive/rocm-7.2.3.tar.gz
      sha256: 0aafd0468bc79575ad3bb5f51c02a1dd1a696db87c8ce4151eeaf8573cb35ade
  "10.1.0":
    source:
      url: https://github.com/ROCm/rocm-systems/archive/refs/tags/therock-10.1.tar.gz
      sha256: 31dc4296cb15c3eada729743731d236ee4a52e4a2a301b9da9075b94c012be19
    needs: [hip, rocprofiler-register]
    cmake: {source-dir: projects/rocjpeg}
