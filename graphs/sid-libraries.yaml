schema: 1
summary: GPU libraries from the sources of Debian unstable, on Debian's HIP 6.4, in /opt/rocm
container: debian-sid
prefix: /opt/rocm
gpu: [gfx1030]
components:
  llvm-amdgpu:
    from: distro
    packages: [clang-21, llvm-21-dev, libclang-21-dev]
    env: {CMAKE_PREFIX_PATH: /usr/lib/llvm-21}
  comgr: {from: distro, packages: [libamd-comgr-dev]}
  hip: {from: distro, packages: [hipcc, libamdhip64-dev]}
  rocm-cmake: {from: distro, packages: [rocm-cmake]}
  rocprim: {from: distro, packages: [librocprim-dev]}
  rocr-runtime: {from: distro, packages: [libhsa-runtime-dev]}
  # These take long to build; see docs/status.md.
  rocblas: {from: distro, version: "6.4.4", packages: [librocblas-dev]}
  rocsolver: {from: distro, packages: [librocsolver-dev]}
  rocsparse: {from: distro, version: "6.4.3", packages: [librocsparse-dev]}
  hipcub: "6.4.3"
  hipfft: "6.4.3"
  hipify: "7.0.2"
  hipsolver: "6.4.1"
  hipsparse: "6.4.3"
  rocdbgapi: "6.4.3"
  rocfft: "6.4.3"
  rocrand: "6.4.3"
  rocthrust: "6.4.4"
  roctracer: "6.4.1"
