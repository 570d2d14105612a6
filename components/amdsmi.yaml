schema: 1
summary: Library and command that monitor and manage AMD GPUs and CPUs
homepage: https://github.com/ROCm/rocm-systems/tree/develop/projects/amdsmi
license: MIT
aliases: [amd-smi]
debian: {runtime: [amd-smi], dev: [libamd-smi-dev]}
depends: [python3]
outputs: [bin/amd-smi, include/amd_smi/amdsmi.h, lib/libamd_smi.so]
versions:
  "6.1.2":
    source:
      url: pool/main/a/amdsmi/amdsmi_6.1.2+ds.orig.tar.xz
      sha256: 86595b4c9798df966776bf1b32483888f556fd2acb6adff1c639b1946b9b1f95
    patches: [amdsmi/gcc-14.patch, amdsmi/without-esmi.patch]
    build-depends: [cmake, libdrm-dev, pkgconf]
    build-conflicts: [git]  # it only gives the version of upstream's own packages
    depends: []
    cmake:
      options:
        ENABLE_ESMI_LIB: OFF  # the CPU half, whose source CMake would clone
    outputs: [include/amd_smi/amdsmi.h, "lib/*libamd_smi.so"]
    debian: {runtime: [libamd-smi0], dev: [libamd-smi-dev]}
  "7.2.3":
    source:
      url: https://github.com/ROCm/rocm-systems/archive/rocm-7.2.3.tar.gz
      sha256: e90cfd8694af28a56433c8827a581ee12a4ba835f0d952436741d9e0f3f8685b
    needs: [rocm-core]
    build-depends: [cmake (>= 3.20), git, libdrm-dev, pkgconf, python3]
    extra-sources:
      esmi:
        git: https://github.com/amd/esmi_ib_library.git
        ref: esmi_pkg_ver-4.2
        commit: fae8e8e7af086bcf974d406bbac0c6e1ed1a25f9
    steps:
      # CMake clones E-SMI unless it finds a repository with the right tag in this place.
      - cp -r /build/sources/esmi projects/amdsmi/esmi_ib_library
      - >-
        (cd projects/amdsmi/esmi_ib_library && git init -q
        && git -c user.name=build -c user.email=build@localhost commit -q --allow-empty -m esmi
        && git tag esmi_pkg_ver-4.2)
      # Built inside the source, from which older releases hard-link their Python files.
      - >-
        cmake -S projects/amdsmi -B obj -DCMAKE_BUILD_TYPE=Release
        -DCMAKE_INSTALL_PREFIX="$PREFIX" -DCMAKE_INSTALL_LIBDIR=lib -DBUILD_TESTS=OFF
      - cmake --build obj --parallel "$JOBS"
      - cmake --install obj
  "10.1.0":
    source:
      url: https://github.com/ROCm/rocm-systems/releases/download/therock-10.1/amdsmi.tar.gz
      sha256: 550ecc98dd7e73f7b70fb0c0eeb66fa3bc9fba19644622e76dfb67f8529e1a70
    extra-sources:
      esmi:  # CMake would clone it
        url: https://github.com/amd/esmi_ib_library/archive/d494a3194ceb4cc4dbb2debf9fcbe8773c6d3bef/esmi_ib_library-d494a3194ceb4cc4dbb2debf9fcbe8773c6d3bef.tar.gz
        sha256: 8f9cf10922276ca35872ca0bc27e29e717a472ba704a575c5497622b62049e75
        into: esmi_ib_library
    needs: [rocm-core]
    build-depends:
      [cmake, libdrm-dev, libmnl-dev, libnl-3-dev, libnl-genl-3-dev, pkgconf, python3-dev]
    depends: [python3, python3-yaml]
    cmake:
      options:
        BUILD_TESTS: OFF
        CMAKE_INSTALL_LIBDIR: lib
