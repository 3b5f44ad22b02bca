"""Tools for looking into models of sequences, and test signals for trying them."""

from neuralgas._help.docstrings import complete as _complete
from neuralgas.sequences._analysis import (
    receptive_fields,
    temporal_quantization_error,
    transition_counts,
)
from neuralgas.sequences._generators import mackey_glass, reber_words

__all__ = [
    "mackey_glass",
    "reber_words",
    "receptive_fields",
    "temporal_quantization_error",
    "transition_counts",
]
_complete(map(globals().get, __all__), "sequences")
