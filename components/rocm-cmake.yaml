schema: 1
summary: CMake modules that the ROCm libraries share
homepage: https://github.com/ROCm/rocm-cmake
license: MIT
architecture: all
debian: {dev: [rocm-cmake]}
versions:
  "4.5.0":
    source:
      url: https://github.com/ROCm/rocm-cmake/archive/rocm-4.5.0.tar.gz
      sha256: c77b71454010adbeea5357773aa98dd0725f655f51a411815807cabf29258395
    build-depends: [cmake]
    outputs: [share/rocm/cmake/ROCMConfig.cmake]
  "6.3.2":
    source:
      url: pool/main/r/rocm-cmake/rocm-cmake_6.3.2.orig.tar.gz
      sha256: f5104c2289da99a70d8c4c1befbca4f8efa7c89711eaac7b6b63592cd4bd99a8
    build-depends: [cmake]
    outputs: [share/rocmcmakebuildtools/cmake/ROCmCMakeBuildToolsConfig.cmake]
  "7.2.3":
    source:
      url: https://github.com/ROCm/rocm-cmake/archive/rocm-7.2.3.tar.gz
      sha256: 069dc6405efc252d690e905dddb18b385691011cbc3fe142f0dd4f7a598211d7
    build-depends: [cmake]
    cmake:
      options: {BUILD_TESTING: OFF}
    outputs: [share/rocmcmakebuildtools/cmake/ROCmCMakeBuildToolsConfig.cmake]
  "10.1.0":
    source:
      url: https://github.com/ROCm/rocm-cmake/archive/refs/tags/therock-10.1.tar.gz
      sha256: 41b034780028684a3ee281fcc2b8ed0573a64b55a5ef38d10bb59deddd3d9710
    build-depends: [cmake]
    cmake:
      options: {BUILD_TESTING: OFF}
    outputs: [share/rocmcmakebuildtools/cmake/ROCmCMakeBuildToolsConfig.cmake]
