schema: 1
summary: Profiler of whole applications, on the CPU and the GPU
homepage: https://github.com/ROCm/rocm-systems/tree/develop/projects/rocprofiler-systems
license: MIT
aliases: [omnitrace]
needs: [amdsmi, hip, rocprofiler-sdk]
runtime-needs: [amdsmi, hip, rocprofiler-sdk]
build-depends:
  - autoconf
  - automake
  - cmake (>= 3.21)
  - git
  - libboost-all-dev
  - libdw-dev
  - libelf-dev
  - libiberty-dev
  - libpapi-dev
  - libsqlite3-dev
  - libtbb-dev
  - libtool
  - libunwind-dev
  - pkgconf
  - texinfo
cmake:
  source-dir: projects/rocprofiler-systems
  options:
    CMAKE_INSTALL_LIBDIR: lib
    ROCPROFSYS_BUILD_DYNINST: ON  # trixie has no Dyninst
    ROCPROFSYS_BUILD_LIBUNWIND: OFF
    ROCPROFSYS_BUILD_PAPI: OFF
    ROCPROFSYS_USE_ROCM: ON
features:
  mpi: {option: ROCPROFSYS_USE_MPI, build-depends: [mpi-default-dev]}
  python: {option: ROCPROFSYS_USE_PYTHON, build-depends: [python3-dev]}
memory-per-job: 4G
outputs: [bin/rocprof-sys-run, lib/librocprof-sys.so]
versions:
  "7.2.3":
    source:
      git: https://github.com/ROCm/rocm-systems.git
      ref: rocm-7.2.3
      commit: c2d94761153e1033a91744842dfc66eddd631fde
      sparse: [projects/rocprofiler-systems]
      submodules: true
  "10.1.0":
    source:
      git: https://github.com/ROCm/rocm-systems.git
      ref: therock-10.1
      sparse: [projects/rocprofiler-systems]
      submodules: true
