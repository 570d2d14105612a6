schema: 1
summary: Image and audio processing primitives
homepage: https://github.com/ROCm/rpp
license: MIT
debian: {runtime: [librpp2-hip], dev: [librpp-hip-dev]}
needs: [half, hip]
runtime-needs: [half, hip]
build-depends: [cmake, pkgconf]
cmake:
  options:
    BACKEND: HIP
    CMAKE_CXX_COMPILER: ${PREFIX}/bin/amdclang++
    CMAKE_INSTALL_LIBDIR: lib
gpu: {option: GPU_TARGETS}
memory-per-job: 2G
outputs: [include/rpp/rpp.h, lib/librpp.so]
versions:
  "7.2.3":
    source:
      url: https://github.com/ROCm/rpp/archive/rocm-7.2.3.tar.gz
      sha256: 348c08e5079e5f68403570e593d4c2f72e4bdaafdd38a0e57725353a16b6a66e
  "10.1.0":
    source:
      url: https://github.com/ROCm/rocm-libraries/archive/refs/tags/therock-10.1.tar.gz
      sha256: 70e9a7e2118e44328fc2fb2d20f7d414cca6a8f7cbcefc0af245db1982129bf5
    cmake:
      source-dir: projects/rpp
      options:
        RPP_AUDIO_SUPPORT: OFF  # it needs FFTS
