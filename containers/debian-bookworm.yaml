schema: 1
summary: Debian 12
distribution: debian
suite: bookworm
image: debian:bookworm
neighbours: [sid]
rename:
  # Debian 13 renamed these for 64-bit time.
  libcurl4t64: libcurl4
  libdw1t64: libdw1
  libelf1t64: libelf1
  libssl3t64: libssl3
