schema: 1
summary: NVMe, RDMA and SDMA transfers started from GPU code
homepage: https://github.com/ROCm/rocm-xio
license: MIT
aliases: [xio]
# No other build system lists rocm-xio; these edges are from its install guide.
needs:
  - hip  # ROCm 7.2 or later
  - rocminfo  # a listed prerequisite; it is run only when OFFLOAD_ARCH is empty
  - rocr-runtime  # the HSA runtime and the thunk
runtime-needs: [hip, rocr-runtime]  # the library is static, so its users link these
build-depends: [cmake (>= 3.21), libdrm-dev, linux-source, pkgconf, xz-utils]
extra-sources:
  rocstack: {path: rocm-xio}
cmake:
  options:
    CMAKE_HIP_COMPILER: ${PREFIX}/lib/llvm/bin/clang++
    CMAKE_PROJECT_rocm-xio_INCLUDE: /build/sources/rocstack/nvme-headers.cmake
    INSTALL_TESTER: ON
    RDMA_CORE_BUILD: OFF  # a download; it would also put the build folder in xio-tester's run path
    ROCM_PATH: ${PREFIX}
    XIO_BUILD_DOCS: OFF
    XIO_SDMA_OSS7: OFF  # this commit turns it on for gfx950, whose packets it then gets wrong
features:
  clients:  # xio-tester
    option: BUILD_CLIENTS
    default: true
    build-depends: [libcli11-dev]
gpu: {option: OFFLOAD_ARCH}
# What `ctest --preset unit` selects; the other tests need a GPU.
test:
  - ctest --test-dir /build/obj --label-regex unit --output-on-failure
outputs:
  - include/rocm-xio/xio.h
  - lib/librocm-xio.a
  - lib/cmake/rocm-xio/rocm-xio-config.cmake
versions:
  "0.1.0":
    # Not a release tag: a commit at which the project's version is 0.1.0.
    source:
      git: https://github.com/ROCm/rocm-xio.git
      commit: ec69e14160f3cb2c6938f1b99c658e8be4ef7af2
