schema: 1
summary: Prints the state of the GPU's wavefronts when a program faults
homepage: https://github.com/ROCm/rocr_debug_agent
license: NCSA
aliases: [rocm-debug-agent]
needs: [hip, rocdbgapi, rocm-core, rocr-runtime]
runtime-needs: [rocdbgapi, rocr-runtime]
build-depends: [cmake, libdw-dev, libelf-dev, python3]
cmake:
  options:
    CMAKE_INSTALL_LIBDIR: lib
    CMAKE_MODULE_PATH: ${PREFIX}/lib/cmake/hip
    HIP_ROOT_DIR: ${PREFIX}
gpu: {option: GPU_TARGETS}
outputs: [lib/librocm-debug-agent.so.2]
versions:
  "7.2.3":
    source:
      url: https://github.com/ROCm/rocr_debug_agent/archive/rocm-7.2.3.tar.gz
      sha256: b67bde5b700300c6468eb55b24a480b29d66da8fe1ec2c0d4fe0e6c9a0660441
  "10.1.0":
    source:
      url: https://github.com/ROCm/rocm-systems/archive/refs/tags/therock-10.1.tar.gz
      sha256: 31dc4296cb15c3eada729743731d236ee4a52e4a2a301b9da9075b94c012be19
    cmake: {source-dir: projects/rocr-debug-agent}
