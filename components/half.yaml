schema: 1
summary: ROCm's fork of the half-precision floating point header
homepage: https://github.com/ROCm/half
license: MIT
aliases: [rocm-half]
architecture: all
# Debian's libhalf-dev cannot stand in: it has <half.hpp>, and ROCm includes <half/half.hpp>.
outputs: [include/half/half.hpp]
versions:
  "2.2.0":
    source:
      url: pool/main/h/half/half_2.2.0.orig.tar.xz
      sha256: 43104da9a63de706c1c347d2757ccff87d649e9dfdd9ca36f3ad951e27ea2cd0
    # The original project, which ROCm forked at 1.12. It has no build system.
    summary: The half-precision floating point header
    homepage: https://half.sourceforge.net
    steps:
      - install -D -m 644 include/half.hpp "$DESTDIR$PREFIX/include/half/half.hpp"
  "7.2.3":
    source: {git: "https://github.com/ROCm/half.git", ref: rocm-7.2.3}
    needs: [rocm-cmake]
    build-depends: [cmake]
