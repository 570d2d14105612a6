schema: 1
summary: Headers that generate test data in the microscaling float formats
homepage: https://github.com/ROCm/rocm-libraries/tree/develop/shared/mxdatagenerator
license: MIT
needs: [hip]
build-depends: [cmake (>= 3.25.2)]
# The folder is that of the development branch; it is not confirmed for this release.
cmake:
  source-dir: shared/mxdatagenerator
  options:
    CMAKE_CXX_COMPILER: ${PREFIX}/bin/amdclang++
    CMAKE_INSTALL_LIBDIR: lib
outputs: [lib/cmake/mxDataGenerator/mxDataGeneratorConfig.cmake]
versions:
  "7.2.3":
    source:
      url: https://github.com/ROCm/rocm-libraries/archive/rocm-7.2.3.tar.gz
      sha256: 300cc50720d40bad7c7ed1f6d67e8c5ebecaba62c07a6ea1cc5813c0ea2e41b5
  "10.1.0":
    source:
      url: https://github.com/ROCm/rocm-libraries/archive/refs/tags/therock-10.1.tar.gz
      sha256: 70e9a7e2118e44328fc2fb2d20f7d414cca6a8f7cbcefc0af245db1982129bf5
