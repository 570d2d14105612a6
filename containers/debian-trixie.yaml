schema: 1
summary: Debian 13
distribution: debian
suite: trixie
image: debian:trixie
neighbours: [sid, bookworm]
