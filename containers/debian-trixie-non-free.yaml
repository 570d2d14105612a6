schema: 1
summary: Debian 13 with non-free, which holds NVIDIA's CUDA toolkit
distribution: debian
suite: trixie
areas: [main, contrib, non-free]
image: debian:trixie
neighbours: [sid, bookworm]
