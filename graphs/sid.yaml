schema: 1
summary: The whole stack from the sources of Debian unstable, on Debian's LLVM 21
container: debian-sid
gpu: [gfx1030]
components:
  llvm-amdgpu:
    from: distro
    packages: [clang-21, llvm-21-dev, libclang-21-dev, lld-21, liblld-21-dev]
    env: {CMAKE_PREFIX_PATH: /usr/lib/llvm-21}
  rocm-cmake: "6.3.2"
  rocm-device-libs: "7.0.2"
  rocr-runtime: "6.4.3"
  rocminfo: "6.1.2"
  comgr: "7.0.2"
  hipcc: "7.0.2"
  hip: "6.4.3"
  # This has no recipe for Debian's version.
  rocprim: {from: distro, packages: [librocprim-dev]}
  # These take long to build; see docs/status.md.
  rocblas: {from: distro, version: "6.4.4", packages: [librocblas-dev]}
  rocfft: {from: distro, version: "6.4.3", packages: [librocfft-dev]}
  rocsolver: {from: distro, version: "6.4.3", packages: [librocsolver-dev]}
  rocsparse: {from: distro, version: "6.4.3", packages: [librocsparse-dev]}
  hipblas-common: "7.1.0"
  hipcub: "6.4.3"
  hipfft: "6.4.3"
  hipify: "7.0.2"
  hipsolver: "6.4.1"
  hipsparse: "6.4.3"
  rocdbgapi: "6.4.3"
  rocrand: "6.4.3"
  rocthrust: "6.4.4"
  roctracer: "6.4.1"
  hip-smoke: "1"
