"""Build the ROCm stack in isolated roots and derive minimal Build-Depends."""

__version__ = "0.2.0"
