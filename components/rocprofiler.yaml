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
  - name: robotpy-cppheaderparser==5.1.2
    sha256: 2e77a334de80e9f39776356d2feabe8418f67954240e9bee83ce94593aaa1ef5
env:
  PYTHONPATH: /build/wheels/robotpy_cppheaderparser-5.1.2-py3-none-any.whl
extra-sources:
  # A submodule of the repository, on the branch that .gitmodules names.
  perfetto: {git: "https://github.com/google/perfetto.git", ref: releases/v44.x}
steps:
  - cp -rT /build/sources/perfetto projects/rocprofiler/plugin/perfetto/perfetto
  - >-
    cmake -S projects/rocprofiler -B /build/obj -DCMAKE_BUILD_TYPE=Release
    -DCMAKE_INSTALL_PREFIX="$PREFIX" -DCMAKE_INSTALL_LIBDIR=lib -DGPU_TARGETS="$GPU_TARGETS"
    -DCMAKE_MODULE_PATH="$PREFIX/lib/cmake/hip" -DHIP_ROOT_DIR="$PREFIX"
  - cmake --build /build/obj --parallel "$JOBS"
  - cmake --install /build/obj
gpu: {option: GPU_TARGETS}
outputs: [bin/rocprof, lib/librocprofiler64.so]
versions:
  "7.2.3":
    source:
      url: https://github.com/ROCm/rocm-systems/archive/rocm-7.2.3.tar.gz
      sha256: e90cfd8694af28a56433c8827a581ee12a4ba835f0d952436741d9e0f3f8685b
