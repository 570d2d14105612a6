schema: 1
summary: Ubuntu 22.04 LTS
distribution: ubuntu
suite: jammy
areas: [main, universe]
image: ubuntu:22.04
rename:
  # Here the two conflict, and -dev packages depend on pkg-config.
  pkgconf: pkg-config
  # msgpack's C++ headers have no package of their own yet.
  libmsgpack-cxx-dev: libmsgpack-dev
  # Ubuntu 24.04 renamed these for 64-bit time.
  libcurl4t64: libcurl4
  libdw1t64: libdw1
  libelf1t64: libelf1
  libssl3t64: libssl3
