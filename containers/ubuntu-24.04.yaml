schema: 1
summary: Ubuntu 24.04 LTS
distribution: ubuntu
suite: noble
areas: [main, universe]
image: ubuntu:24.04
