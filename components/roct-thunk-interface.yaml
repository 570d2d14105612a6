schema: 1
summary: User-space interface to the amdkfd kernel driver (libhsakmt)
homepage: https://github.com/ROCm/ROCT-Thunk-Interface
license: MIT
aliases: [thunk, roct, hsakmt]
debian: {runtime: [libhsakmt1], dev: [libhsakmt-dev]}
cmake:
  options: {BUILD_SHARED_LIBS: ON}
versions:
  "6.2.4":
    source:
      url: pool/main/r/roct-thunk-interface/roct-thunk-interface_6.2.4+ds.orig.tar.xz
      sha256: 8f18a8dd6c3df3526c26440820a3c5d68ce0965e3da47cbdf10cb9b6f4fcc688
    build-depends: [cmake, libdrm-dev, libnuma-dev, pkgconf]
  "4.5.0":
    source:
      url: https://github.com/ROCm/ROCT-Thunk-Interface/archive/rocm-4.5.0.tar.gz
      sha256: 620b39959e0ee5d709b8cf6eb3cc06c8356d72838343756230c638899b10bb9a
    build-depends: [cmake, libdrm-dev, libnuma-dev, pkg-config]
    outputs: [include/hsakmt.h]
  "10.1.0":
    source:
      url: https://github.com/ROCm/rocm-systems/archive/refs/tags/therock-10.1.tar.gz
      sha256: 31dc4296cb15c3eada729743731d236ee4a52e4a2a301b9da9075b94c012be19
    build-depends: [cmake, libdrm-dev, libnuma-dev, pkgconf]
    # The library is static in this release, and its CMake config names these.
    depends: [libdrm-dev, libnuma-dev]
    cmake:
      source-dir: projects/rocr-runtime/libhsakmt
      options: {CMAKE_INSTALL_LIBDIR: lib}
    outputs: [lib/libhsakmt.a, include/hsakmt/hsakmt.h]
    debian: {dev: [libhsakmt-dev]}
