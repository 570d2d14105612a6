schema: 1
summary: The older library and command that monitor AMD GPUs
homepage: https://github.com/ROCm/rocm-systems/tree/develop/projects/rocm-smi-lib
license: MIT
aliases: [rocm-smi, rocm_smi_lib]
debian: {runtime: [rocm-smi, librocm-smi64-7, liboam7], dev: [librocm-smi-dev, liboam-dev]}
needs: [rocm-core]
build-depends: [cmake, libdrm-dev, pkgconf]
depends: [libdrm-dev, python3]  # the public headers include libdrm's
cmake:
  source-dir: projects/rocm-smi-lib
  options: {CMAKE_INSTALL_LIBDIR: lib}
outputs: [bin/rocm-smi, include/rocm_smi/rocm_smi.h, lib/librocm_smi64.so]
versions:
  "7.2.3":
    source:
      url: https://github.com/ROCm/rocm-systems/archive/rocm-7.2.3.tar.gz
      sha256: e90cfd8694af28a56433c8827a581ee12a4ba835f0d952436741d9e0f3f8685b
  "10.1.0":
    source:
      url: https://github.com/ROCm/rocm-systems/archive/refs/tags/therock-10.1.tar.gz
      sha256: 31dc4296cb15c3eada729743731d236ee4a52e4a2a301b9da9075b94c012be19
