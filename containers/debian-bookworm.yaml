schema: 1
summary: Debian 12
distribution: debian
suite: bookworm
image: debian:bookworm
neighbours: [sid]
