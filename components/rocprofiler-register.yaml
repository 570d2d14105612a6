schema: 1
summary: Lets a profiler intercept the API tables of the ROCm runtimes
homepage: https://github.com/ROCm/rocm-systems/tree/develop/projects/rocprofiler-register
license: MIT
debian: {runtime: [librocprofiler-register-0], dev: [librocprofiler-register-0-dev]}
build-depends: [cmake (>= 3.29), libfmt-dev (<< 11), libgoogle-glog-dev]
cmake:
  source-dir: projects/rocprofiler-register
  options:
    # With the system's glog, nothing loads CPack before the project calls it, and the imported
    # targets are visible in external/ only.
    CMAKE_FIND_PACKAGE_TARGETS_GLOBAL: ON
    CMAKE_PROJECT_INCLUDE: CPackComponent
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
  "10.1.0":
    source:
      url: https://github.com/ROCm/rocm-systems/releases/download/therock-10.1/rocprofiler-register.tar.gz
      sha256: a1f23f5146343ddcf1819e4d76c36efbc81b73c3a5e2179a121f8c53f0e3c274
    cmake: {source-dir: .}
