schema: 1
summary: Headers that hipBLAS and hipBLASLt share
homepage: https://github.com/ROCm/rocm-libraries/tree/develop/projects/hipblas-common
license: MIT
debian: {dev: [libhipblas-common-dev]}
versions:
  "7.1.0":
    source:
      url: pool/main/h/hipblas-common/hipblas-common_7.1.0.orig.tar.gz
      sha256: 87192df5c0a0177c46217d860e3ce555b22141587a810acf0335863058fe69ab
    needs: [rocm-cmake]
    build-depends: [cmake]
    outputs: [include/hipblas-common/hipblas-common.h]
  "7.2.3":
    source:
      url: https://github.com/ROCm/rocm-libraries/archive/rocm-7.2.3.tar.gz
      sha256: 300cc50720d40bad7c7ed1f6d67e8c5ebecaba62c07a6ea1cc5813c0ea2e41b5
    needs: [rocm-cmake]
    build-depends: [cmake]
    cmake:
      source-dir: projects/hipblas-common
      options: {CMAKE_INSTALL_LIBDIR: lib}
    outputs: [include/hipblas-common/hipblas-common.h]
  "10.1.0":
    source:
      url: https://github.com/ROCm/rocm-libraries/releases/download/therock-10.1/hipblas-common.tar.gz
      sha256: cd34bfe9d3854201dede971fb758df01dc6497dd4e7c17e2cc634f7b240af444
    needs: [rocm-cmake]
    build-depends: [cmake]
    cmake:
      options: {CMAKE_INSTALL_LIBDIR: lib}
    outputs: [include/hipblas-common/hipblas-common.h]
