schema: 1
summary: Wavefront sizes of GPU targets
build-depends: [bc]
steps:
  - make install PREFIX="$PREFIX"
versions:
  "1.0":
    source: {path: ../libwave}
