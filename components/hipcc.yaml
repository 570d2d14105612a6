schema: 1
summary: The HIP compiler driver and hipconfig
homepage: https://github.com/ROCm/llvm-project/tree/amd-staging/amd/hipcc
license: MIT
debian: {runtime: [hipcc]}
versions:
  "7.0.2":
    source:
      url: pool/main/r/rocm-llvm/rocm-llvm_7.0.2+dfsg.orig.tar.xz
      sha256: c0abd0b9d526c6f486a0065edf0e2ab749519f4ad3c8dccfcaea3a545651e5f9
    runtime-needs: [llvm-amdgpu, rocm-device-libs]
    build-depends: [cmake]
    depends: [clang-tools-21, libclang-rt-21-dev]
    cmake: {source-dir: amd/hipcc}
    run-env:
      DEVICE_LIB_PATH: ${PREFIX}/amdgcn/bitcode
      HIP_CLANG_PATH: /usr/lib/llvm-21/bin
      HIP_PLATFORM: amd
      ROCM_PATH: ${PREFIX}
    outputs: [bin/hipcc, bin/hipconfig]
  "7.2.3":
    source:
      url: https://github.com/ROCm/llvm-project/archive/rocm-7.2.3.tar.gz
      sha256: 6239fa0c72b150cf0a325676264d3030a67389dec4fca7103f563a70c2b70114
    needs: [rocm-cmake]
    runtime-needs: [llvm-amdgpu, rocm-device-libs]
    build-depends: [cmake (>= 3.13.4)]
    cmake: {source-dir: amd/hipcc}
    run-env: {HIP_PLATFORM: amd, ROCM_PATH: "${PREFIX}"}
    outputs: [bin/hipcc, bin/hipconfig]
  "10.1.0":
    source:
      url: https://github.com/ROCm/llvm-project/archive/refs/tags/therock-10.1.tar.gz
      sha256: db317aadb90366b61af0fd93b0ccf3cefe70a18e4e37c23744d968ea6f900654
    needs: [rocm-cmake]
    runtime-needs: [llvm-amdgpu, rocm-device-libs]
    build-depends: [cmake (>= 3.13.4)]
    cmake: {source-dir: amd/hipcc}
    run-env: {HIP_PLATFORM: amd, ROCM_PATH: "${PREFIX}"}
    outputs: [bin/hipcc, bin/hipconfig]
