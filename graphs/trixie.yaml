schema: 1
summary: The whole stack from the sources of Debian 13, on Debian's LLVM 17
container: debian-trixie
gpu: [gfx1030]
components:
  llvm-amdgpu:
    from: distro
    version: "17.0.6"
    packages: [clang-17, llvm-17-dev, libclang-17-dev, lld-17, liblld-17-dev]
    env: {CMAKE_PREFIX_PATH: /usr/lib/llvm-17}
  rocm-cmake: "6.3.2"
  roct-thunk-interface: "6.2.4"
  rocm-device-libs: "6.0"
  rocr-runtime: "6.1.2"
  rocminfo: "6.1.2"
  comgr: "6.0"
  hip: "5.7.1"
  # These have no recipe for Debian's version.
  rocm-smi-lib: {from: distro, packages: [librocm-smi-dev, liboam-dev]}
  rocprim: {from: distro, packages: [librocprim-dev]}
  # These take long to build; see docs/status.md.
  rccl: {from: distro, version: "5.4.3", packages: [librccl-dev]}
  rocblas: {from: distro, version: "5.5.1", packages: [librocblas-dev]}
  rocfft: {from: distro, version: "6.1.2", packages: [librocfft-dev]}
  rocsolver: {from: distro, version: "5.5.1", packages: [librocsolver-dev]}
  rocsparse: {from: distro, version: "5.7.1", packages: [librocsparse-dev]}
  amdsmi: "6.1.2"
  half: "2.2.0"
  hipblas: "5.5.1"
  hipfft: "6.1.2"
  hipsolver: "5.5.1"
  hipsparse: "5.7.1"
  rocrand: "5.7.1"
  rocalution: "5.7.1"
  rocthrust: "5.7.1"
  hip-smoke: "1"
