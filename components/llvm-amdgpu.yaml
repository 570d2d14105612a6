schema: 1
summary: Clang, LLD and LLVM with the AMDGPU back end
homepage: https://github.com/ROCm/llvm-project
license: Apache-2.0 WITH LLVM-exception
aliases: [llvm, amd-llvm]
versions:
  "4.5.0":
    source:
      url: https://github.com/ROCm/llvm-project/archive/rocm-4.5.0.tar.gz
      sha256: b71451bf26650ba06c0c5c4c7df70f13975151eaa673ef0cc77c1ab0000ccc97
    build-depends: [cmake (>= 3.13.4), ninja-build, python3]
    cmake:
      source-dir: llvm
      generator: Ninja
      options:
        LLVM_ENABLE_PROJECTS: clang;lld
        LLVM_TARGETS_TO_BUILD: AMDGPU;X86
    memory-per-job: 2G
    outputs: [bin/clang, bin/ld.lld, lib/cmake/llvm/LLVMConfig.cmake]
  "7.2.3":
    source:
      url: https://github.com/ROCm/llvm-project/archive/rocm-7.2.3.tar.gz
      sha256: 6239fa0c72b150cf0a325676264d3030a67389dec4fca7103f563a70c2b70114
    build-depends: [cmake (>= 3.20), libzstd-dev, ninja-build, python3, zlib1g-dev]
    # clang uses GCC's C++ library, and LLVM's exported CMake targets name zlib and zstd.
    depends: [g++, libzstd-dev, zlib1g-dev]
    # Steps, because the rest of ROCm looks for the compiler in lib/llvm, llvm and bin/amdclang.
    # amdclang's source lay in clang-tools-extra, and has moved since. No other part is used.
    steps: &amd-layout
      - >-
        cmake -S llvm -B /build/obj -G Ninja -DCMAKE_BUILD_TYPE=Release
        -DCMAKE_INSTALL_PREFIX="$PREFIX/lib/llvm"
        -DLLVM_ENABLE_PROJECTS="clang;lld;clang-tools-extra"
        -DCLANG_ENABLE_CLANGD=OFF
        -DLLVM_ENABLE_RUNTIMES="compiler-rt;openmp"
        -DLLVM_TARGETS_TO_BUILD="AMDGPU;X86"
        -DLLVM_ENABLE_ZLIB=FORCE_ON -DLLVM_ENABLE_ZSTD=FORCE_ON -DLLVM_ENABLE_Z3_SOLVER=OFF
        -DLLVM_ENABLE_RTTI=ON -DLLVM_INSTALL_UTILS=ON -DLLVM_PARALLEL_LINK_JOBS=2
        -DPACKAGE_VENDOR=AMD -DCLANG_ENABLE_AMDCLANG=ON -DCLANG_DEFAULT_LINKER=lld
        -DCLANG_DEFAULT_RTLIB=compiler-rt -DCLANG_DEFAULT_UNWINDLIB=libgcc
      - cmake --build /build/obj --parallel "$JOBS"
      - cmake --install /build/obj
      - ln -sfn lib/llvm "$DESTDIR$PREFIX/llvm"
      - mkdir -p "$DESTDIR$PREFIX/bin"
      - >-
        for tool in amdclang amdclang++ amdlld;
        do ln -sf "../lib/llvm/bin/$tool" "$DESTDIR$PREFIX/bin/$tool"; done
      # Left alone, clang takes lib/ for ROCm's root, and its programs do not find libomp.
      - >-
        for driver in clang clang++ clang-cpp;
        do printf '%s\n' "--rocm-path='<CFGDIR>/../../..'" -frtlib-add-rpath -Wl,--enable-new-dtags
        > "$DESTDIR$PREFIX/lib/llvm/bin/$driver.cfg"; done
    resume: true
    memory-per-job: 2G
    outputs: &amd-outputs
      - bin/amdclang++
      - lib/llvm/bin/clang
      - lib/llvm/bin/ld.lld
      - lib/llvm/lib/cmake/llvm/LLVMConfig.cmake
  "10.1.0":
    source:
      url: https://github.com/ROCm/llvm-project/archive/refs/tags/therock-10.1.tar.gz
      sha256: db317aadb90366b61af0fd93b0ccf3cefe70a18e4e37c23744d968ea6f900654
    build-depends: [cmake (>= 3.20), libzstd-dev, ninja-build, python3, zlib1g-dev]
    depends: [g++, libzstd-dev, zlib1g-dev]
    steps: *amd-layout
    resume: true
    memory-per-job: 2G
    outputs: *amd-outputs
  "17.0.6":
    stand-in: upstream LLVM, not AMD's fork, and unoptimised so that two cores can build it
    source:
      url: pool/main/l/llvm-toolchain-17/llvm-toolchain-17_17.0.6.orig.tar.xz
      sha256: 04c12edc1995d9bb15da30d69f0207dda43b7833eaa989176c099e465cd38aee
    extra-sources:
      launcher: {path: llvm-amdgpu/launcher}
    build-depends: [clang-17, cmake (>= 3.20), lld-17, llvm-17, ninja-build, python3]
    memory-per-job: 2G
    estimate: {cpu: 80m}
    # Steps, to build only the compiler, the linker, the bitcode tools and LLVM's own libraries.
    # TableGen is Debian's: unoptimised, it takes minutes for each of AMDGPU's tables.
    steps:
      - >-
        tools="clang;clang-resource-headers;clang-cmake-exports;lld;llvm-link;llvm-objdump;opt";
        cmake -S llvm -B /build/obj -G Ninja -DCMAKE_BUILD_TYPE=Release
        -DCMAKE_INSTALL_PREFIX="$PREFIX"
        -DLLVM_ENABLE_PROJECTS="clang;lld" -DLLVM_TARGETS_TO_BUILD="AMDGPU;X86"
        -DLLVM_DISTRIBUTION_COMPONENTS="$tools;LLVM;llvm-libraries;llvm-headers;cmake-exports"
        -DCMAKE_C_COMPILER=/usr/lib/llvm-17/bin/clang
        -DCMAKE_CXX_COMPILER=/usr/lib/llvm-17/bin/clang++
        -DCMAKE_CXX_COMPILER_LAUNCHER=/build/sources/launcher/with-pch
        -DCMAKE_C_FLAGS_RELEASE="-O0 -DNDEBUG" -DCMAKE_CXX_FLAGS_RELEASE="-O0 -DNDEBUG"
        -DLLVM_TABLEGEN=/usr/lib/llvm-17/bin/llvm-tblgen -DLLVM_USE_LINKER=lld
        -DLLVM_LINK_LLVM_DYLIB=ON -DCLANG_LINK_CLANG_DYLIB=OFF -DLLVM_ENABLE_WARNINGS=OFF
        -DLLVM_INCLUDE_BENCHMARKS=OFF -DLLVM_INCLUDE_DOCS=OFF -DLLVM_INCLUDE_EXAMPLES=OFF
        -DLLVM_INCLUDE_TESTS=OFF -DLLVM_BUILD_UTILS=OFF
        -DLLVM_TOOL_LLVM_EXEGESIS_BUILD=OFF -DLLVM_TOOL_LLVM_REDUCE_BUILD=OFF
        -DCLANG_ENABLE_ARCMT=OFF -DCLANG_ENABLE_STATIC_ANALYZER=OFF
      - cmake --build /build/obj --target distribution
      - cmake --build /build/obj --target install-distribution
    resume: true
    outputs: [bin/clang, bin/ld.lld, bin/llvm-link, bin/opt]
