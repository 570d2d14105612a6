schema: 1
summary: Tracing of HIP and HSA calls, and the ROCTx markers
homepage: https://github.com/ROCm/rocm-systems/tree/develop/projects/roctracer
license: MIT
aliases: [roctracer-dev, roctx]
debian: {runtime: [libroctx64-4], dev: [libroctx-dev]}
runtime-needs: [hip, rocr-runtime]
build-depends: [cmake (>= 3.18), python3, python3-ply]
# trixie does not package CppHeaderParser. Version 5 of this fork rejects an enum in HIP's headers.
wheels:
  - name: robotpy-cppheaderparser==3.3.0
    sha256: d15244f14fd0359b8d95b31370db00632191a7969dc32e609cb562579d1f01f7
env:
  PYTHONHASHSEED: "0"  # a generator writes a header in the order of a set
  PYTHONPATH: /build/wheels/robotpy_cppheaderparser-3.3.0-py3-none-any.whl
cmake:
  options: {CMAKE_INSTALL_LIBDIR: lib}
gpu: {option: GPU_TARGETS}
outputs: [include/roctracer/roctx.h, lib/libroctracer64.so, lib/libroctx64.so]
versions:
  "6.4.1":
    source:
      url: pool/main/r/roctracer/roctracer_6.4.1.orig.tar.gz
      sha256: 57d61441d95b05b12cd05210a80d81cd1d7a21dab7487680897427dfbdafddca
    patches: [roctracer/no-tests.patch]
    needs: [hip]
  "7.2.3":
    source:
      url: https://github.com/ROCm/rocm-systems/archive/rocm-7.2.3.tar.gz
      sha256: e90cfd8694af28a56433c8827a581ee12a4ba835f0d952436741d9e0f3f8685b
    needs: [hip, rocm-core, rocr-runtime]
    cmake:
      source-dir: projects/roctracer
      options:
        CMAKE_MODULE_PATH: ${PREFIX}/lib/cmake/hip
        HIP_ROOT_DIR: ${PREFIX}
  "10.1.0":
    source:
      url: https://github.com/ROCm/rocm-systems/archive/refs/tags/therock-10.1.tar.gz
      sha256: 31dc4296cb15c3eada729743731d236ee4a52e4a2a301b9da9075b94c012be19
    needs: [hip, rocm-core, rocr-runtime]
    cmake:
      source-dir: projects/roctracer
      options:
        CMAKE_MODULE_PATH: ${PREFIX}/lib/cmake/hip
        HIP_ROOT_DIR: ${PREFIX}
