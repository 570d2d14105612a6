schema: 1
summary: The OpenCL runtime for AMD GPUs
homepage: https://github.com/ROCm/rocm-systems/tree/develop/projects/clr
license: MIT
aliases: [ocl-clr]
debian: {runtime: [rocm-opencl-icd]}
needs: [comgr, rocm-core, rocr-runtime]
runtime-needs: [comgr, rocr-runtime]
build-depends: [cmake (>= 3.16.8), libgl-dev, libnuma-dev, mesa-common-dev, ocl-icd-opencl-dev]
cmake:
  source-dir: projects/clr
  options:
    BUILD_ICD: OFF  # use the distribution's loader
    CLR_BUILD_HIP: OFF
    CLR_BUILD_OCL: ON
    CMAKE_INSTALL_LIBDIR: lib
    ROCM_PATH: ${PREFIX}
outputs: [lib/libamdocl64.so]
versions:
  "7.2.3":
    source:
      url: https://github.com/ROCm/rocm-systems/archive/rocm-7.2.3.tar.gz
      sha256: e90cfd8694af28a56433c8827a581ee12a4ba835f0d952436741d9e0f3f8685b
