schema: 1
summary: Loads GPU code that is kept in archives beside the libraries
homepage: https://github.com/ROCm/rocm-systems/tree/develop/shared/kpack
license: MIT
aliases: [kpack]
build-depends: [cmake (>= 3.20), libmsgpack-cxx-dev, libzstd-dev]
cmake:
  source-dir: shared/kpack
  options: {BUILD_SHARED_LIBS: ON, BUILD_TESTING: OFF}
outputs: [include/rocm_kpack/kpack.h, lib/librocm_kpack.so]
versions:
  "10.1.0":
    source:
      url: https://github.com/ROCm/rocm-systems/archive/refs/tags/therock-10.1.tar.gz
      sha256: 31dc4296cb15c3eada729743731d236ee4a52e4a2a301b9da9075b94c012be19
