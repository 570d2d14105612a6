# The components stand in the order that was posted to the debian-ai list. The manifests add the
# edges that the post leaves out, such as that of rocr-runtime on the thunk.
schema: 1
summary: The compiler and the low-level runtime of ROCm 4.5.0, from upstream's tarballs
# The oldest container: its GCC and CMake are the nearest to those of 2021.
container: debian-bookworm
prefix: /usr
components:
  llvm-amdgpu: "4.5.0"
  rocm-cmake: "4.5.0"
  rocm-device-libs: "4.5.0"
  roct-thunk-interface: "4.5.0"
  rocr-runtime: "4.5.0"
  rocminfo: "4.5.0"
  comgr: "4.5.0"
