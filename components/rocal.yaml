schema: 1
summary: Decoding and augmentation of training data
homepage: https://github.com/ROCm/rocAL
license: MIT
needs: [mivisionx, rpp]
runtime-needs: [mivisionx, rpp]
# Known gap: Spack asks for libjpeg-turbo 3.0.2, and trixie has 2.1.5.
build-depends:
  - cmake
  - libavcodec-dev
  - libavformat-dev
  - libjpeg-dev
  - liblmdb-dev
  - libprotobuf-dev
  - libsndfile1-dev
  - libswscale-dev
  - libturbojpeg0-dev
  - pkgconf
  - protobuf-compiler
  - rapidjson-dev
cmake:
  options:
    BACKEND: HIP
    BUILD_PYPACKAGE: OFF
    CMAKE_C_COMPILER: ${PREFIX}/bin/amdclang
    CMAKE_CXX_COMPILER: ${PREFIX}/bin/amdclang++
    CMAKE_INSTALL_LIBDIR: lib
gpu: {option: GPU_TARGETS}
outputs: [lib/librocal.so]
versions:
  "7.2.3":
    source:
      url: https://github.com/ROCm/rocAL/archive/rocm-7.2.3.tar.gz
      sha256: 3998d8dfe979fc23243c26a0953e95211fb384ad0de223c063148440c634b8f7
