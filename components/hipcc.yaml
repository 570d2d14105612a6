schema: 1
summary: The HIP compiler driver and hipconfig
homepage: https://github.com/ROCm/llvm-project/tree/amd-staging/amd/hipcc
license: MIT
debian: {runtime: [hipcc]}
versions:
  "7.2.3":
    source:
      url: https://github.com/ROCm/llvm-project/archive/rocm-7.2.3.tar.gz
      sha256: 6239fa0c72b150cf0a325676264d3030a67389dec4fca7103f563a70c2b70114
    needs: [rocm-cmake]
    runtime-needs: [llvm-amdgpu, rocm-device-libs]
    build-depends: [cmake (>= 3.13.4)]
    cmake: {source-dir: amd/hipcc}
    outputs: [bin/hipcc, bin/hipconfig]
