schema: 1
summary: GDB with support for AMD GPUs
homepage: https://github.com/ROCm/ROCgdb
license: GPL-3.0-or-later
aliases: [rocm-gdb]
needs: [rocdbgapi]
runtime-needs: [rocdbgapi]
build-depends:
  - bison
  - flex
  - libbabeltrace-dev
  - libexpat1-dev
  - libgmp-dev
  - liblzma-dev
  - libmpfr-dev
  - libncurses-dev
  - libzstd-dev
  - pkgconf
  - python3-dev
  - texinfo
  - zlib1g-dev
env:
  LDFLAGS: -Wl,-rpath,${PREFIX}/lib
steps:
  - >-
    ./configure --prefix="$PREFIX" --program-prefix=roc
    --enable-targets=amdgcn-amd-amdhsa --enable-64-bit-bfd --with-amd-dbgapi
    --enable-tui --with-babeltrace --with-expat --with-lzma --with-python=python3 --with-system-zlib
    --disable-gas --disable-gdbserver --disable-gprofng --disable-ld --disable-shared --disable-sim
  - make -j"$JOBS" all-gdb
  - make install-gdb DESTDIR="$DESTDIR"
outputs: [bin/rocgdb]
versions:
  "7.2.3":
    source:
      url: https://github.com/ROCm/ROCgdb/archive/rocm-7.2.3.tar.gz
      sha256: ce7e26f5470ed7afa4cb842d562e4ae6778f0ce123eed81ce10d867eb3ec0d80
  "10.1.0":
    source:
      git: https://github.com/ROCm/ROCgdb.git
      ref: therock-10.1
