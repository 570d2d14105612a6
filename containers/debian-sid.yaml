schema: 1
summary: Debian unstable
distribution: debian
suite: sid
image: debian:sid
neighbours: [bookworm]
