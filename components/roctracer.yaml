schema: 1
summary: Tracing of HIP and HSA calls, and the ROCTx markers
homepage: https://github.com/ROCm/rocm-systems/tree/develop/projects/roctracer
license: MIT
aliases: [roctracer-dev, roctx]
debian: {runtime: [libroctx64-4], dev: [libroctx-dev]}
needs: [hip, rocm-core, rocr-runtime]
runtime-needs: [rocr-runtime]
build-depends: [cmake (>= 3.18), python3, python3-ply]
wheels:  # trixie does not package CppHeaderParser
  - name: robotpy-cppheaderparser==5.1.2
    sha256: 2e77a334de80e9f39776356d2feabe8418f67954240e9bee83ce94593aaa1ef5
env:
  PYTHONPATH: /build/wheels/robotpy_cppheaderparser-5.1.2-py3-none-any.whl
cmake:
  source-dir: projects/roctracer
  options:
    CMAKE_INSTALL_LIBDIR: lib
    CMAKE_MODULE_PATH: ${PREFIX}/lib/cmake/hip
    HIP_ROOT_DIR: ${PREFIX}
gpu: {option: GPU_TARGETS}
outputs: [include/roctracer/roctx.h, lib/libroctracer64.so, lib/libroctx64.so]
versions:
  "7.2.3":
    source:
      url: https://github.com/ROCm/rocm-systems/archive/rocm-7.2.3.tar.gz
      sha256: e90cfd8694af28a56433c8827a581ee12a4ba835f0d952436741d9e0f3f8685b
