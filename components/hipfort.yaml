schema: 1
summary: Fortran interfaces to HIP and the ROCm libraries
homepage: https://github.com/ROCm/hipfort
license: MIT
debian: {runtime: [hipfort], dev: [libhipfort-dev]}
needs: [hip, rocm-cmake]
runtime-needs: [hip]
build-depends: [cmake (>= 3.18), gfortran]
cmake:
  options:
    CMAKE_Fortran_COMPILER: gfortran
    CMAKE_INSTALL_LIBDIR: lib
outputs: [lib/libhipfort-amdgcn.a]
versions:
  "7.2.3":
    source:
      url: https://github.com/ROCm/hipfort/archive/rocm-7.2.3.tar.gz
      sha256: 21cb7049a1696a3f91666e5dcae184c496846c26618da3263affb7659fa659f5
