schema: 1
summary: Translates CUDA sources to HIP
homepage: https://github.com/ROCm/HIPIFY
license: MIT
aliases: [hipify-clang]
debian: {runtime: [hipify-clang, hipify-perl]}
needs: [llvm-amdgpu]
runtime-needs: [llvm-amdgpu]
build-depends: [cmake (>= 3.16.8), libzstd-dev, zlib1g-dev]
depends: [perl]
cmake:
  options: {HIPIFY_INSTALL_CLANG_HEADERS: OFF}  # llvm-amdgpu installs them
memory-per-job: 2G
outputs: [bin/hipify-clang, bin/hipify-perl]
versions:
  "7.0.2":
    source:
      url: pool/main/h/hipify/hipify_7.0.2+dfsg.orig.tar.xz
      sha256: d350941aa667dbf6a680f6cb0298d0e5c4d867e54697f52e551436515e669fc0
    patches: [hipify/llvm-21.patch]
    build-depends: [cmake (>= 3.16.8), zlib1g-dev]
  "7.2.3":
    source:
      url: https://github.com/ROCm/HIPIFY/archive/rocm-7.2.3.tar.gz
      sha256: 5d0adbdffa866f3ca3e94da8ac92304dc97272dcd9c3440b15943fc0bc7c8ad8
  "10.1.0":
    source:
      git: https://github.com/ROCm/HIPIFY.git
      ref: therock-10.1
