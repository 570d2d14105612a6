schema: 1
container: debian-trixie
components:
  libwave: "1.0"
  wavesize: "1.0"
