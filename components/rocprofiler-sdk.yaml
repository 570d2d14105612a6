schema: 1
summary: The profiling and tracing interface, and rocprofv3
homepage: https://github.com/ROCm/rocm-systems/tree/develop/projects/rocprofiler-sdk
license: MIT
needs: [aqlprofile, hip, rccl, rocdecode, rocm-cmake, rocprofiler-register]
runtime-needs: [aqlprofile, hip, rocprofiler-register]
build-depends:
  - cmake (>= 3.29)
  - git
  - libdrm-dev
  - libdw-dev
  - libelf-dev
  - libfmt-dev (<< 11)
  - libgoogle-glog-dev
  - libsqlite3-dev
  - ninja-build
  - pkgconf
  - pybind11-dev
  - python3-dev
depends: [python3]
extra-sources:
  otf2:
    url: https://rocm-third-party-deps.s3.us-east-2.amazonaws.com/otf2-3.0.3.tar.gz
    sha256: 18a3905f7917340387e3edc8e5766f31ab1af41f4ecc5665da6c769ca21c4ee8
cmake:
  source-dir: projects/rocprofiler-sdk
  generator: Ninja
  options:
    # With the system's glog, nothing loads CPack before the project calls it, and the imported
    # targets are visible in external/ only.
    CMAKE_FIND_PACKAGE_TARGETS_GLOBAL: ON
    CMAKE_PROJECT_INCLUDE: CPackComponent
    CMAKE_INSTALL_LIBDIR: lib
    FETCHCONTENT_SOURCE_DIR_OTF2-SOURCE: /build/sources/otf2
    ROCPROFILER_BUILD_FMT: OFF
    ROCPROFILER_BUILD_GLOG: OFF
    ROCPROFILER_BUILD_PYBIND11: OFF
    ROCPROFILER_BUILD_SQLITE3: OFF
memory-per-job: 3G
outputs: [bin/rocprofv3, lib/librocprofiler-sdk.so]
versions:
  "7.2.3":
    source:
      git: https://github.com/ROCm/rocm-systems.git
      ref: rocm-7.2.3
      commit: c2d94761153e1033a91744842dfc66eddd631fde
      sparse: [projects/rocprofiler-sdk]
      submodules: true
  "10.1.0":
    source:
      git: https://github.com/ROCm/rocm-systems.git
      ref: therock-10.1
      sparse: [projects/rocprofiler-sdk]
      submodules: true
    needs:
      [aqlprofile, hip, rocdecode, rocjpeg, rocm-cmake, rocprof-trace-decoder, rocprofiler-register]
    runtime-needs: [aqlprofile, hip, rocprof-trace-decoder, rocprofiler-register]
    cmake:
      options:
        ROCPROFILER_BUILD_SAMPLES: OFF
        ROCPROFILER_BUILD_TESTS: OFF
