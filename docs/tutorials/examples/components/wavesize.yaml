schema: 1
summary: Prints the wavefront size of a GPU target
needs: [libwave]
steps:
  - make install PREFIX="$PREFIX"
versions:
  "1.0":
    source: {path: ../wavesize}
