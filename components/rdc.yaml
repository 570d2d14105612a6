schema: 1
summary: Library, daemon and client that monitor the GPUs of a data centre
homepage: https://github.com/ROCm/rocm-systems/tree/develop/projects/rdc
license: MIT
needs: [amdsmi, rocm-core, rocr-runtime]
runtime-needs: [amdsmi, rocr-runtime]
build-depends: [cmake (>= 3.15), libcap-dev, libdrm-dev, pkgconf]
cmake:
  source-dir: projects/rdc
  options:
    BUILD_PROFILER: OFF
    CMAKE_INSTALL_LIBDIR: lib
    GRPC_ROOT: /usr
features:
  # rdcd and rdci are written for gRPC 1.67, and trixie has 1.51.
  standalone:
    option: BUILD_STANDALONE
    build-depends: [libgrpc++-dev, libprotobuf-dev, libssl-dev, protobuf-compiler-grpc]
  validation: {option: BUILD_RVS, needs: [rocm-validation-suite]}
outputs: [include/rdc/rdc.h, lib/librdc_bootstrap.so]
versions:
  "7.2.3":
    source:
      url: https://github.com/ROCm/rocm-systems/archive/rocm-7.2.3.tar.gz
      sha256: e90cfd8694af28a56433c8827a581ee12a4ba835f0d952436741d9e0f3f8685b
  "10.1.0":
    source:
      url: https://github.com/ROCm/rocm-systems/archive/refs/tags/therock-10.1.tar.gz
      sha256: 31dc4296cb15c3eada729743731d236ee4a52e4a2a301b9da9075b94c012be19
