schema: 1
summary: Lets a profiler intercept the API tables of the ROCm runtimes
homepage: https://github.com/ROCm/rocm-systems/tree/develop/projects/rocprofiler-register
license: MIT
debian: {runtime: [librocprofiler-register-0], dev: [librocprofiler-register-0-dev]}
build-depends: [cmake (>= 3.22), libfmt-dev, libgoogle-glog-dev]
cmake:
  source-dir: projects/rocprofiler-register
  options:
    CMAKE_INSTALL_LIBDIR: lib
    # Both are git submodules, which the tarball lacks.
    ROCPROFILER_REGISTER_BUILD_FMT: OFF
    ROCPROFILER_REGISTER_BUILD_GLOG: OFF
outputs: [lib/librocprofiler-register.so.0]
versions:
  "7.2.3":
    source:
      url: https://github.com/ROCm/rocm-systems/archive/rocm-7.2.3.tar.gz
      sha256: e90cfd8694af28a56433c8827a581ee12a4ba835f0d952436741d9e0f3f8685b
