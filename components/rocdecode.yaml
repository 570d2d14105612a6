schema: 1
summary: Video decoding on the GPU's media engines
homepage: https://github.com/ROCm/rocDecode
license: MIT
needs: [hip]
runtime-needs: [hip]
build-depends: [cmake, libavcodec-dev, libavformat-dev, libdrm-dev, libva-dev (>= 2.16), pkgconf]
depends: [mesa-va-drivers]
cmake:
  options:
    CMAKE_C_COMPILER: ${PREFIX}/bin/amdclang
    CMAKE_CXX_COMPILER: ${PREFIX}/bin/amdclang++
    CMAKE_INSTALL_LIBDIR: lib
gpu: {option: GPU_TARGETS}
outputs: [include/rocdecode/rocdecode.h, lib/librocdecode.so]
versions:
  "7.2.3":
    source:
      url: https://github.com/ROCm/rocDecode/archive/rocm-7.2.3.tar.gz
      sha256: 058ad6046a2c24e2610a87c4eefaebf62e4f94e5fcd10c42fd6d1863835fe593
  "10.1.0":
    source:
      url: https://github.com/ROCm/rocm-systems/archive/refs/tags/therock-10.1.tar.gz
      sha256: 31dc4296cb15c3eada729743731d236ee4a52e4a2a301b9da9075b94c012be19
    needs: [hip, rocprofiler-register]
    cmake: {source-dir: projects/rocdecode}
