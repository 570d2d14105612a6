schema: 1
summary: The version of a ROCm release, as a file, a header and a library
homepage: https://github.com/ROCm/rocm-systems/tree/develop/projects/rocm-core
license: MIT
debian: {runtime: [librocm-core1], dev: [librocm-core-dev]}
build-depends: [cmake (>= 3.16)]
cmake:
  source-dir: projects/rocm-core
  options: {CMAKE_INSTALL_LIBDIR: lib}
outputs: [.info/version, lib/librocm-core.so.1, include/rocm-core/rocm_version.h]
versions:
  "7.2.3":
    source:
      url: https://github.com/ROCm/rocm-systems/archive/rocm-7.2.3.tar.gz
      sha256: e90cfd8694af28a56433c8827a581ee12a4ba835f0d952436741d9e0f3f8685b
    cmake:
      options: {ROCM_VERSION: 7.2.3}
  "10.1.0":
    source:
      url: https://github.com/ROCm/rocm-systems/releases/download/therock-10.1/rocm-core.tar.gz
      sha256: 3fbbe95aacb3ca9613f549ecdbee457c09c686ecd524ebe19160026e2fa56248
    cmake:
      source-dir: .
      options: {ROCM_VERSION: 10.1.0}
