schema: 1
summary: Builds the packets that read the GPU's performance counters
homepage: https://github.com/ROCm/rocm-systems/tree/develop/projects/aqlprofile
license: MIT
aliases: [hsa-amd-aqlprofile]
debian: {runtime: [libhsa-amd-aqlprofile64-1], dev: [libhsa-amd-aqlprofile64-1-dev]}
needs: [rocr-runtime]
runtime-needs: [rocr-runtime]
build-depends: [cmake (>= 3.16)]
cmake:
  source-dir: projects/aqlprofile
  options: {CMAKE_INSTALL_LIBDIR: lib}
outputs: [lib/libhsa-amd-aqlprofile64.so]
versions:
  "7.2.3":
    source:
      url: https://github.com/ROCm/rocm-systems/archive/rocm-7.2.3.tar.gz
      sha256: e90cfd8694af28a56433c8827a581ee12a4ba835f0d952436741d9e0f3f8685b
  "10.1.0":
    source:
      url: https://github.com/ROCm/rocm-systems/archive/refs/tags/therock-10.1.tar.gz
      sha256: 31dc4296cb15c3eada729743731d236ee4a52e4a2a301b9da9075b94c012be19
    needs: [hip, rocr-runtime]
    cmake:
      options:
        AQLPROFILE_BUILD_TESTS: OFF
