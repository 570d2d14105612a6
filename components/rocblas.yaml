schema: 1
summary: BLAS for AMD GPUs
homepage: https://github.com/ROCm/rocm-libraries/tree/develop/projects/rocblas
license: MIT
cmake:
  generator: Ninja
  options:
    # Tensile is not in the tarballs before 7. Without it, matrix products use slower kernels.
    BUILD_WITH_TENSILE: OFF
    CMAKE_CXX_COMPILER: hipcc
gpu: {option: GPU_TARGETS}
outputs: [include/rocblas/rocblas.h, "lib/*librocblas.so"]
versions:
  "5.5.1":
    source:
      url: pool/main/r/rocblas/rocblas_5.5.1+dfsg.orig.tar.xz
      sha256: 613bc543ea732cbb2d1a63db3a9e884f79a9c25b5dabd07ce99c6885014709f8
    needs: [hip, rocm-cmake]
    runtime-needs: [hip]
    build-depends: [cmake (>= 3.16.8), ninja-build, python3]
    cmake:
      options: {BUILD_FILE_REORG_BACKWARD_COMPATIBILITY: OFF}
    gpu: {option: AMDGPU_TARGETS}
    debian: {runtime: [librocblas0], dev: [librocblas-dev]}
  "6.4.4":
    source:
      url: pool/main/r/rocblas/rocblas_6.4.4.orig.tar.gz
      sha256: bc374b57579fa8458132f73d9a152517af63b9f411a2176b72829f4a1d6021c1
    needs: [hip, rocm-cmake, roctracer]
    runtime-needs: [hip, roctracer]
    build-depends: [cmake (>= 3.16.8), git, ninja-build, python3]
    debian: {runtime: [librocblas4], dev: [librocblas-dev]}
  "7.2.3":
    source:
      url: https://github.com/ROCm/rocm-libraries/archive/rocm-7.2.3.tar.gz
      sha256: 300cc50720d40bad7c7ed1f6d67e8c5ebecaba62c07a6ea1cc5813c0ea2e41b5
    needs: [hip, rocm-cmake, roctracer]
    runtime-needs: [hip, roctracer]
    features: &with-hipblaslt
      hipblaslt:
        option: BUILD_WITH_HIPBLASLT
        default: true
        needs: [hipblaslt]
        runtime-needs: [hipblaslt]
    build-depends: &with-tensile
      - cmake (>= 3.24.4)
      - git
      - libmsgpack-cxx-dev
      - ninja-build
      - python3 (>= 3.9)
      - python3-joblib
      - python3-msgpack
      - python3-rich
      - python3-yaml
    cmake: &tensile-in-place
      source-dir: projects/rocblas
      options:
        BUILD_WITH_TENSILE: ON
        CMAKE_CXX_COMPILER: ${PREFIX}/bin/amdclang++
        # Run the Tensile of the same tarball in place, instead of installing it with pip.
        BUILD_WITH_PIP: OFF
        Tensile_CPU_THREADS: ${JOBS}
        Tensile_DIR: /build/src/shared/tensile/Tensile/cmake
        Tensile_ROOT: /build/src/shared/tensile/Tensile
    gpu:
      option: GPU_TARGETS
      supported:
        [gfx900, gfx906, gfx908, gfx90a, gfx942, gfx950, gfx1010, gfx1012, gfx1030,
         gfx1100, gfx1101, gfx1102, gfx1103, gfx1150, gfx1151, gfx1200, gfx1201]
    memory-per-job: 4G
    pure-generators: [TensileCreateLibrary]
    outputs:
      - include/rocblas/rocblas.h
      - lib/librocblas.so
      - lib/rocblas/library/TensileLibrary_lazy_{gpu}.dat
    debian: {runtime: [librocblas5], dev: [librocblas-dev]}
  "10.1.0":
    source:
      url: https://github.com/ROCm/rocm-libraries/archive/refs/tags/therock-10.1.tar.gz
      sha256: 70e9a7e2118e44328fc2fb2d20f7d414cca6a8f7cbcefc0af245db1982129bf5
    needs: [hip, rocm-cmake]
    runtime-needs: [hip]
    features: *with-hipblaslt
    build-depends: *with-tensile
    cmake: *tensile-in-place
    memory-per-job: 4G
    pure-generators: [TensileCreateLibrary]
    outputs:
      - include/rocblas/rocblas.h
      - lib/librocblas.so
      - lib/rocblas/library/*TensileLibrary_lazy_{gpu}.dat*
