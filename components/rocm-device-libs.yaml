schema: 1
summary: Bitcode libraries that clang links into AMD GPU kernels
homepage: https://github.com/ROCm/llvm-project/tree/amd-staging/amd/device-libs
license: NCSA
aliases: [device-libs]
debian: {dev: [rocm-device-libs-17]}
versions:
  "6.0":
    source:
      url: pool/main/r/rocm-device-libs/rocm-device-libs_6.0+git20231212.5a852ed.orig.tar.xz
      sha256: 03840fc3a615a56908d07df3f0d5ae6c09d63e0834b85703a959c159338de18f
    needs: [llvm-amdgpu, rocm-cmake]
    build-depends: [cmake, libzstd-dev, zlib1g-dev]
