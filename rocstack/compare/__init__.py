"""Comparing a trial's output with the reference's, ignoring only what controls show to vary."""

from rocstack.compare.outputs import Comparison, Output, compare

__all__ = ["Comparison", "Output", "compare"]
