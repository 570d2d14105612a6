# None of this has been built. The core is that of rocm-10.1, whose file names its sources of facts.
# The other recipes start from those of rocm-7.2, and were compared with these.
#   TheRock's CMake files, at undated revisions: composable-kernel, hipcub, hipdnn, hipfft, hiprand,
#     hiptensor, miopen, rccl, rocalution, rocfft, rocrand, rocshmem, rocthrust, rocwmma, rpp,
#     rocdecode, the debug agent, rocdbgapi, and the profilers
#   openRuyi at 10.1: amdsmi, with its two checksums
#   TheRock's edges alone: all others
# The supported targets are those that TheRock does not exclude.
# hipify, rocgdb, half and two profilers name a tag and no commit, so run 'rocstack lock' first.
schema: 1
summary: ROCm 10.1.0 from upstream's sources, in /opt/rocm/core-10.1; not built yet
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
  hipify: "10.1.0"
  # Runtimes
  rocprofiler-register: "10.1.0"
  roct-thunk-interface: "10.1.0"
  rocr-runtime: "10.1.0"
  rocminfo: "10.1.0"
  rocm-kpack: "10.1.0"
  hip: "10.1.0"
  rocm-opencl: "10.1.0"
  # Mathematics
  half: "7.2.3"
  rocprim: "10.1.0"
  hipcub: "10.1.0"
  rocthrust: "10.1.0"
  rocrand: "10.1.0"
  hiprand: "10.1.0"
  rocfft: "10.1.0"
  hipfft: "10.1.0"
  hipblas-common: "10.1.0"
  hipblaslt: "10.1.0"
  rocblas: "10.1.0"
  hipblas: "10.1.0"
  rocsparse: "10.1.0"
  hipsparse: "10.1.0"
  hipsparselt: "10.1.0"
  rocsolver: "10.1.0"
  hipsolver: "10.1.0"
  rocalution: "10.1.0"
  rocwmma: "10.1.0"
  mxdatagenerator: "10.1.0"
  # Machine learning
  composable-kernel: "10.1.0"
  hiptensor: "10.1.0"
  miopen: "10.1.0"
  hipdnn: "10.1.0"
  # Vision and media
  rpp: "10.1.0"
  rocdecode: "10.1.0"
  rocjpeg: "10.1.0"
  # Communication and I/O
  rccl: "10.1.0"
  rocshmem: "10.1.0"
  rocm-xio: "0.1.0"
  # Debuggers and profilers
  rocdbgapi: "10.1.0"
  rocgdb: "10.1.0"
  rocr-debug-agent: "10.1.0"
  aqlprofile: "10.1.0"
  roctracer: "10.1.0"
  rocprof-trace-decoder: "10.1.0"
  rocprofiler-sdk: "10.1.0"
  rocprofiler-compute: "10.1.0"
  rocprofiler-systems: "10.1.0"
  # System management
  amdsmi: "10.1.0"
  rocm-smi-lib: "10.1.0"
  rdc: "10.1.0"
  # Tests
  hip-tests: "10.1.0"
