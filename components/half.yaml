schema: 1
summary: ROCm's fork of the half-precision floating point header
homepage: https://github.com/ROCm/half
license: MIT
aliases: [rocm-half]
architecture: all
# Debian's libhalf-dev cannot stand in: it has <half.hpp>, and ROCm includes <half/half.hpp>.
needs: [rocm-cmake]
build-depends: [cmake]
outputs: [include/half/half.hpp]
versions:
  "7.2.3":
    source: {git: "https://github.com/ROCm/half.git", ref: rocm-7.2.3}
