schema: 1
summary: Analyses GPU kernels from their performance counters
homepage: https://github.com/ROCm/rocm-systems/tree/develop/projects/rocprofiler-compute
license: MIT
aliases: [omniperf]
needs: [hip, rocprofiler-sdk]
runtime-needs: [rocprofiler-sdk]
build-depends: [cmake (>= 3.19), git, python3, python3-yaml]
# Known gap: it also imports modules that trixie lacks, such as astunparse, dash and plotille.
depends:
  - python3-matplotlib
  - python3-numpy
  - python3-pandas
  - python3-pymongo
  - python3-sqlalchemy
  - python3-tabulate
  - python3-textual
  - python3-tqdm
  - python3-yaml
steps:
  # The tarball lacks the PyYAML submodule, so Debian's copy takes its place.
  - mkdir -p projects/rocprofiler-compute/src/vendored/pyyaml/lib
  - cp -r /usr/lib/python3/dist-packages/yaml projects/rocprofiler-compute/src/vendored/pyyaml/lib
  - >-
    cmake -S projects/rocprofiler-compute -B /build/obj -DCMAKE_BUILD_TYPE=Release
    -DCMAKE_INSTALL_PREFIX="$PREFIX" -DCMAKE_CXX_COMPILER="$PREFIX/bin/amdclang++"
    -DCHECK_PYTHON_DEPS=OFF -DENABLE_TESTS=OFF
  - cmake --build /build/obj --parallel "$JOBS"
  - cmake --install /build/obj
outputs: [bin/rocprof-compute]
versions:
  "7.2.3":
    source:
      url: https://github.com/ROCm/rocm-systems/archive/rocm-7.2.3.tar.gz
      sha256: e90cfd8694af28a56433c8827a581ee12a4ba835f0d952436741d9e0f3f8685b
  "10.1.0":
    source:
      url: https://github.com/ROCm/rocm-systems/archive/refs/tags/therock-10.1.tar.gz
      sha256: 31dc4296cb15c3eada729743731d236ee4a52e4a2a301b9da9075b94c012be19
