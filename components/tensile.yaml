schema: 1
summary: Generator and tuner of matrix multiplication kernels
homepage: https://github.com/ROCm/Tensile
license: MIT
aliases: [rocm-tensile]
architecture: all
runtime-needs: [hip, rocminfo]
build-depends: [python3-pip, python3-setuptools, python3-wheel]
depends: [python3, python3-joblib, python3-msgpack, python3-rich, python3-yaml]
# The Python package only: Tensile compiles its benchmark client when it is run.
steps:
  - pip install --no-build-isolation --no-compile --no-deps --target "$DESTDIR$PREFIX/lib/tensile" .
run-env: {PYTHONPATH: "${PREFIX}/lib/tensile"}
outputs: [lib/tensile/Tensile/__init__.py]
versions:
  "7.2.3":
    source:
      url: https://github.com/ROCm/Tensile/archive/rocm-7.2.3.tar.gz
      sha256: 3bb419564c6c61cc0663c6cab3c46c45459be16bb2c15f055852de954dc8a3cf
