# The recipes were written from Spack's and from upstream's guides, and then compared with these.
# Few of them list the installed files, so `outputs` is the least checked key.
#   InterGenOS (7.2.4, built offline): all that no other line names
#   InterGenOS, and Gentoo or Nixpkgs: composable-kernel, hipblaslt, miopen, rocfft,
#     rocprofiler-register
#   Nixpkgs: hipfort, hipsparselt, mivisionx, rdc, rocmlir, rocprofiler, rpp; rocshmem at 10.1
#   Gentoo: hipsparselt, rocm-opencl
#   upstream's CMake files at the pinned commit: rocm-xio, but for its modules and scripts
#   upstream's CMake files of another revision: rocal, rocdecode, rocm-examples,
#     rocm-validation-suite, rocpydecode, transferbench
#   Spack alone: hip-tests, hipdnn, hiptensor, rocm-bandwidth-test, rocprofiler-compute,
#     rocprofiler-systems
#   nothing further: hipblas-common, mxdatagenerator, rocjpeg, rocm-cmake, tensile
# The checksums are Spack's, but mxDataGenerator's is the AUR's. SQLite's, for rocfft, comes from an
# unrelated project's build script, since upstream gives only a SHA3.
# The edges are Spack's, with a few of TheRock and Debian; any other has its reason in the manifest.
# An edge that another implies may be left out: `needs: [hip]` brings the compiler and the runtimes.
# The thunk is part of rocr-runtime in this release.
schema: 1
summary: ROCm 7.2.3 from upstream's sources, in /opt/rocm
container: debian-trixie
prefix: /opt/rocm
# One target that every component supports. Each further one adds hours.
gpu: [gfx942]
env:
  CMAKE_PREFIX_PATH: ${PREFIX}/lib/llvm
  HIP_PLATFORM: amd
  ROCM_PATH: ${PREFIX}
components:
  # Compiler
  llvm-amdgpu: "7.2.3"
  rocm-cmake: "7.2.3"
  rocm-core: "7.2.3"
  rocm-device-libs: "7.2.3"
  comgr: "7.2.3"
  hipcc: "7.2.3"
  hipify: "7.2.3"
  hipfort: "7.2.3"
  # Runtimes
  rocprofiler-register: "7.2.3"
  rocr-runtime: "7.2.3"
  rocminfo: "7.2.3"
  hip: "7.2.3"
  rocm-opencl: "7.2.3"
  # Mathematics
  half: "7.2.3"
  rocprim: "7.2.3"
  hipcub: "7.2.3"
  rocthrust: "7.2.3"
  rocrand: "7.2.3"
  hiprand: "7.2.3"
  rocfft: "7.2.3"
  hipfft: "7.2.3"
  hipblas-common: "7.2.3"
  hipblaslt: "7.2.3"
  rocblas: "7.2.3"
  hipblas: "7.2.3"
  rocsparse: "7.2.3"
  hipsparse: "7.2.3"
  hipsparselt: "7.2.3"
  rocsolver: "7.2.3"
  hipsolver: "7.2.3"
  rocalution: "7.2.3"
  rocwmma: "7.2.3"
  tensile: "7.2.3"
  mxdatagenerator: "7.2.3"
  # Machine learning
  composable-kernel: "7.2.3"
  hiptensor: "7.2.3"
  rocmlir: "7.2.3"
  miopen: "7.2.3"
  hipdnn: "7.2.3"
  migraphx: "7.2.3"
  # Vision and media
  rpp: "7.2.3"
  mivisionx: "7.2.3"
  rocal: "7.2.3"
  rocdecode: "7.2.3"
  rocjpeg: "7.2.3"
  rocpydecode: "7.2.3"
  # Communication and I/O
  rccl: "7.2.3"
  rocshmem: "7.2.3"
  rocm-xio: "0.1.0"
  # Debuggers and profilers
  rocdbgapi: "7.2.3"
  rocgdb: "7.2.3"
  rocr-debug-agent: "7.2.3"
  aqlprofile: "7.2.3"
  roctracer: "7.2.3"
  rocprofiler: "7.2.3"
  rocprofiler-sdk: "7.2.3"
  rocprofiler-compute: "7.2.3"
  rocprofiler-systems: "7.2.3"
  # System management
  amdsmi: "7.2.3"
  rocm-smi-lib: "7.2.3"
  rdc: "7.2.3"
  # Tests and examples
  hip-tests: "7.2.3"
  rocm-validation-suite: "7.2.3"
  rocm-bandwidth-test: "7.2.3"
  transferbench: "7.2.3"
  rocm-examples: "7.2.3"
