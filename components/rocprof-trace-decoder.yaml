schema: 1
summary: The decoder of thread traces for rocprofv3
homepage: https://github.com/ROCm/rocm-systems/tree/develop/projects/rocprof-trace-decoder
license: MIT
build-depends: [cmake]
cmake:
  source-dir: projects/rocprof-trace-decoder
  options: {CMAKE_INSTALL_LIBDIR: lib}
outputs: [lib/librocprof-trace-decoder.so]
versions:
  "10.1.0":
    source:
      url: https://github.com/ROCm/rocm-systems/archive/refs/tags/therock-10.1.tar.gz
      sha256: 31dc4296cb15c3eada729743731d236ee4a52e4a2a301b9da9075b94c012be19
