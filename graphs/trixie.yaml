schema: 1
summary: The ROCm sources of Debian 13, on Debian's LLVM 17
container: debian-trixie
gpu: [gfx90c, gfx942]
components:
  llvm-amdgpu:
    from: distro
    version: "17.0.6"
    packages: [clang-17, llvm-17-dev, libclang-17-dev, lld-17, liblld-17-dev]
    env: {CMAKE_PREFIX_PATH: /usr/lib/llvm-17}
  rocm-cmake: {from: distro, packages: [rocm-cmake]}
  roct-thunk-interface: "6.2.4"
  rocm-device-libs: "6.0"
  rocr-runtime: "6.1.2"
  comgr: "6.0"
  hip: "5.7.1"
  rocblas: {from: distro, packages: [librocblas-dev]}
  rocsolver: {from: distro, packages: [librocsolver-dev]}
  hipblas: "5.5.1"
  hip-smoke: "1"
