schema: 1
summary: Debian unstable, with what it lacks from experimental
distribution: debian
suite: sid
image: debian:sid
neighbours: [bookworm]
repositories:
  - {suite: experimental}
