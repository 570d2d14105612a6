# The recipes start from those of rocm-7.2, and were compared with these.
#   Gentoo and openRuyi at 10.1: comgr, hipblas, hipblaslt
#   Gentoo at 10.1, and TheRock: hip (Nixpkgs too), rocr-runtime
#   Gentoo at 10.1: rocblas, rocprim, rocsolver, roct-thunk-interface
#   openRuyi at 10.1: hipblas-common, hipcc, rocm-cmake, rocm-core, rocm-device-libs,
#     rocprofiler-register
#   TheRock, at an undated revision: llvm-amdgpu, rocminfo, rocm-kpack (upstream's CMake files too)
# The checksums of rocm-libraries and rocm-systems are Spack's, and the others openRuyi's. A recipe
# takes a project's own tarball where a checksum was found and it needs no neighbouring folder.
schema: 1
summary: The core of ROCm 10.1.0 from upstream's sources, in /opt/rocm/core-10.1
container: debian-trixie
prefix: /opt/rocm/core-10.1
# Each further target adds hours.
gpu: [gfx942]
env:
  CMAKE_PREFIX_PATH: ${PREFIX}/lib/llvm
  HIP_PLATFORM: amd
  ROCM_PATH: ${PREFIX}
components:
  # Compiler
  llvm-amdgpu: "10.1.0"
  rocm-cmake: "10.1.0"
  rocm-core: "10.1.0"
  rocm-device-libs: "10.1.0"
  comgr: "10.1.0"
  hipcc: "10.1.0"
  # Runtimes
  rocprofiler-register: "10.1.0"
  roct-thunk-interface: "10.1.0"
  rocr-runtime: "10.1.0"
  rocminfo: "10.1.0"
  rocm-kpack: "10.1.0"
  hip: "10.1.0"
  # Mathematics
  rocprim: "10.1.0"
  hipblas-common: "10.1.0"
  hipblaslt: "10.1.0"
  rocblas: "10.1.0"
  rocsolver: "10.1.0"
  hipblas: "10.1.0"
  # I/O
  rocm-xio: "0.1.0"
