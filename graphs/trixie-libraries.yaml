schema: 1
summary: GPU libraries from the sources of Debian 13, on Debian's HIP 5.7
container: debian-trixie
gpu: [gfx1030]
components:
  hip: {from: distro, packages: [hipcc, libamdhip64-dev]}
  rocm-cmake: {from: distro, packages: [rocm-cmake]}
  rocm-smi-lib: {from: distro, packages: [librocm-smi-dev, liboam-dev]}
  rocprim: {from: distro, packages: [librocprim-dev]}
  # These take long to build; see docs/status.md.
  rocsolver: {from: distro, version: "5.5.1", packages: [librocsolver-dev]}
  rocsparse: {from: distro, version: "5.7.1", packages: [librocsparse-dev]}
  amdsmi: "6.1.2"
  half: "2.2.0"
  rccl: "5.4.3"
  rocalution: "5.7.1"
  rocblas: "5.5.1"
  rocrand: "5.7.1"
