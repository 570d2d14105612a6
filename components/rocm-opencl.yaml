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
    CMAKE_CXX_FLAGS: -w  # with GCC it sets -Werror, which each new GCC trips
    CMAKE_INSTALL_LIBDIR: lib
    ROCM_PATH: ${PREFIX}
outputs: [lib/libamdocl64.so]
versions:
  "7.2.3":
    source:
      url: https://github.com/ROCm/rocm-systems/archive/rocm-7.2.3.tar.gz
      sha256: e90cfd8694af28a56433c8827a581ee12a4ba835f0d952436741d9e0f3f8685b
  "10.1.0":
    source:
      url: https://github.com/ROCm/rocm-systems/archive/refs/tags/therock-10.1.tar.gz
      sha256: 31dc4296cb15c3eada729743731d236ee4a52e4a2a301b9da9075b94c012be19
    needs: [comgr, rocm-cmake, rocm-core, rocprofiler-register, rocr-runtime]
    runtime-needs: [comgr, rocprofiler-register, rocr-runtime]
    build-depends:
      [cmake (>= 3.16.8), libgl-dev, libnuma-dev, libsimde-dev, mesa-common-dev, ocl-icd-opencl-dev]
