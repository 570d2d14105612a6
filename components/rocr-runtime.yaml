schema: 1
summary: The HSA runtime for AMD GPUs
homepage: https://github.com/ROCm/ROCR-Runtime
license: NCSA
aliases: [rocr, hsa-runtime]
debian: {runtime: [libhsa-runtime64-1], dev: [libhsa-runtime-dev]}
versions:
  "6.1.2":
    source:
      url:
        - pool/main/r/rocr-runtime/rocr-runtime_6.1.2.orig.tar.gz
        - https://github.com/ROCm/ROCR-Runtime/archive/rocm-6.1.2.tar.gz
      sha256: 6eb7a02e5f1e5e3499206b9e74c9ccdd644abaafa2609dea0993124637617866
    needs: [llvm-amdgpu, rocm-device-libs, roct-thunk-interface]
    build-depends: [cmake, libdrm-dev, libelf-dev, libnuma-dev, pkgconf, xxd]
    cmake: {source-dir: src}
