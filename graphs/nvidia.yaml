schema: 1
summary: HIP and hipBLAS for NVIDIA GPUs, on Debian 13's CUDA toolkit
container: debian-trixie-non-free
# Under /usr, these files would collide with those of Debian's HIP for AMD.
prefix: /opt/rocm
components:
  cuda: {from: distro, packages: [nvidia-cuda-toolkit]}
  rocm-cmake: {from: distro, packages: [rocm-cmake]}
  cuda-without-driver: "550"
  hip: "5.7.1-nvidia"
  hipblas: "5.5.1-nvidia"
  hip-smoke: "1-nvidia"
