schema: 1
summary: Lists the HSA agents of a machine and their GPU targets
homepage: https://github.com/ROCm/rocm-systems/tree/develop/projects/rocminfo
license: NCSA
debian: {runtime: [rocminfo]}
versions:
  "4.5.0":
    source:
      url: https://github.com/ROCm/rocminfo/archive/rocm-4.5.0.tar.gz
      sha256: 421ed55192780eb478f0341fd1ce47a0dd3ffafbec9d7a02109a411878a58ee5
    needs: [rocr-runtime, roct-thunk-interface]
    build-depends: [cmake]
    depends: [kmod, python3]
    cmake:
      options: {ROCRTST_BLD_TYPE: Release}
    outputs: [bin/rocminfo, bin/rocm_agent_enumerator]
  "6.1.2":
    source:
      url: pool/main/r/rocminfo/rocminfo_6.1.2.orig.tar.gz
      sha256: 882ebe3db60b6290a81a98e0bac9b8923fbf83966f1706fd24484700b8213bcc
    needs: [rocr-runtime]
    runtime-needs: [rocr-runtime]
    build-depends: [cmake]
    build-conflicts: [git]  # it only gives the version of upstream's own packages
    depends: [kmod, pciutils, python3]
    cmake:
      options: {ROCRTST_BLD_TYPE: Release}
    outputs: [bin/rocminfo, bin/rocm_agent_enumerator]
  "7.2.3":
    source:
      url: https://github.com/ROCm/rocm-systems/archive/rocm-7.2.3.tar.gz
      sha256: e90cfd8694af28a56433c8827a581ee12a4ba835f0d952436741d9e0f3f8685b
    needs: [rocm-core, rocr-runtime]
    runtime-needs: [rocr-runtime]
    build-depends: [cmake]
    depends: [kmod, pciutils, python3]
    cmake:
      source-dir: projects/rocminfo
      options: {ROCRTST_BLD_TYPE: Release}
    outputs: [bin/rocminfo, bin/rocm_agent_enumerator]
  "10.1.0":
    source:
      url: https://github.com/ROCm/rocm-systems/archive/refs/tags/therock-10.1.tar.gz
      sha256: 31dc4296cb15c3eada729743731d236ee4a52e4a2a301b9da9075b94c012be19
    needs: [rocm-core, rocr-runtime]
    runtime-needs: [rocr-runtime]
    build-depends: [cmake]
    depends: [kmod, pciutils, python3]
    cmake:
      source-dir: projects/rocminfo
      options: {ROCRTST_BLD_TYPE: Release}
    outputs: [bin/rocminfo, bin/rocm_agent_enumerator]
