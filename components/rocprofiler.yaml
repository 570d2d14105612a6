schema: 1
summary: The older profilers, rocprof and rocprofv2
homepage: https://github.com/ROCm/rocm-systems/tree/develop/projects/rocprofiler
license: MIT
aliases: [rocprofiler-dev]
needs:
  - aqlprofile
  - comgr
  - hip
  - rocdbgapi  # linked for PC sampling; Nixpkgs passes it to this release too
  - rocm-smi-lib
  - roctracer  # rocprof traces through it; Nixpkgs passes it to this release too
runtime-needs: [aqlprofile, hip, roctracer]
build-depends:
  - cmake (>= 3.18)
  - git
  - libdw-dev
  - libelf-dev
  - libgtest-dev
  - libnuma-dev
  - libpciaccess-dev
  - libxml2-dev
  - python3-barectf
  - python3-lxml
  - python3-pandas
  - python3-ply
  - python3-yaml
depends: [python3]
wheels:  # trixie does not package CppHeaderParser
  - name: robotpy-cppheaderparser==3.3.0
    sha256: d15244f14fd0359b8d95b31370db00632191a7969dc32e609cb562579d1f01f7
env:
  PYTHONPATH: /build/wheels/robotpy_cppheaderparser-3.3.0-py3-none-any.whl
cmake:
  source-dir: projects/rocprofiler
  options:
    CMAKE_INSTALL_LIBDIR: lib
    CMAKE_MODULE_PATH: ${PREFIX}/lib/cmake/hip
    HIP_ROOT_DIR: ${PREFIX}
gpu: {option: GPU_TARGETS}
outputs: [bin/rocprof, lib/librocprofiler64.so]
versions:
  "7.2.3":
    source:
      git: https://github.com/ROCm/rocm-systems.git
      ref: rocm-7.2.3
      commit: c2d94761153e1033a91744842dfc66eddd631fde
      sparse: [projects/rocprofiler]
      submodules: true  # Perfetto, which the tarball lacks
