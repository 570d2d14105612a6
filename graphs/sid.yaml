schema: 1
summary: The ROCm sources of Debian unstable, on Debian's LLVM 21
container: debian-sid
components:
  llvm-amdgpu:
    from: distro
    packages: [clang-21, llvm-21-dev, libclang-21-dev, lld-21, liblld-21-dev]
    env: {CMAKE_PREFIX_PATH: /usr/lib/llvm-21}
  rocm-cmake: {from: distro, packages: [rocm-cmake]}
  rocm-device-libs: "7.0.2"
  rocr-runtime: "6.4.3"
  comgr: "7.0.2"
  hipcc: "7.0.2"
  hipblas-common: "7.1.0"
