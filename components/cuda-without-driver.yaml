schema: 1
summary: Installs the CUDA toolkit and leaves NVIDIA's driver to the host
homepage: https://docs.nvidia.com/deploy/cuda-compatibility/
license: GPL-3.0-or-later
architecture: all
# Debian's toolkit depends on the driver's libraries, or on whatever provides these names.
# apt takes this package for them only if it reaches the toolkit through it.
debian: {provides: [libcuda.so.1, libnvidia-ml.so.1]}
runtime-needs: [cuda]
steps:
  - install -D -m 644 -t "$DESTDIR$PREFIX/share/doc/cuda-without-driver" README
versions:
  "550":
    source: {path: cuda-without-driver}
