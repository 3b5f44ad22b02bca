"""Strings, and lists of symbols, as sequences of vectors."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import TransformerMixin
from sklearn.utils import Tags

from neuralgas._common.registry import estimator
from neuralgas._input.arrays import as_frame
from neuralgas._input.layout import Layout
from neuralgas._input.reader import Reader
from neuralgas._input.sequences import read_sequences
from neuralgas._storage.estimator import Estimator

TETRAHEDRON = np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]], dtype=np.float32)


@estimator
class SymbolEncoder(TransformerMixin, Estimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Turns strings, or lists of symbols, into sequences of vectors that are equally far apart.

    Four symbols, such as those of DNA, become the corners of a tetrahedron. Any other number of
    symbols become one-hot vectors.

    Parameters
    ----------
    alphabet : str or list
        The symbols, in order. By default they are those that ``fit`` sees, sorted.

    Attributes
    ----------
    alphabet_ : ndarray of shape (n_symbols,)
        The symbols, in order.
    codes_ : ndarray of shape (n_symbols, n_features)
        The vector of each symbol.

    See Also
    --------
    MergeNeuralGas : A model for such sequences.

    References
    ----------
    - Strickert, M. and Hammer, B. (2005). Merge SOM for temporal data.

    Examples
    --------
    >>> import neuralgas as ng
    >>> encoder = ng.SymbolEncoder("ACGT")
    >>> encoder.fit_transform("GA").tolist()
    [[-1.0, 1.0, -1.0], [1.0, 1.0, 1.0]]
    >>> "".join(encoder.inverse_transform([[0.9, -0.7, -1.0], [-1.0, -1.0, 0.6]]))
    'CT'
    """

    alphabet: Iterable[Any] | None = None

    def fit(self, X: Any, y: None = None) -> Self:
        """Learn the alphabet, and give each symbol a vector.

        Parameters
        ----------
        X : list of strings, or of lists of symbols
            The sequences.
        """
        given = self.alphabet
        symbols = np.unique([*set().union(*_words(X))]) if given is None else list(given)
        if len(set(symbols)) != len(symbols) or len(symbols) == 0:
            raise ValueError(f"alphabet must name each symbol once, not {self.alphabet!r}.")
        self.alphabet_ = np.array(symbols)
        count = len(symbols)
        self.codes_ = TETRAHEDRON.copy() if count == 4 else np.eye(count, dtype=np.float32)
        return self

    def transform(self, X: Any) -> Any:
        """Replace each symbol by its vector.

        Parameters
        ----------
        X : list of strings, or of lists of symbols
            The sequences. A single string is one sequence.

        Returns
        -------
        ndarray of shape (n_symbols, n_features), or one for each sequence
            The vectors, in float32.
        """
        self._check_fitted()
        symbols, layout = _symbols(X)
        order = np.argsort(self.alphabet_)
        indices = order[np.searchsorted(self.alphabet_[order], symbols) % len(order)]
        if len(strangers := np.flatnonzero(self.alphabet_[indices] != symbols)):
            item = np.searchsorted(layout.bounds, strangers[0], side="right") - 1
            raise ValueError(
                f"Sequence {item} has {symbols.tolist()[strangers[0]]!r} at position "
                f"{strangers[0] - layout.bounds[item]}, which is not among "
                f"{self.alphabet_.tolist()}. Pass an alphabet that has it."
            )
        return layout.nested(self.codes_[indices])

    def inverse_transform(self, X: Any) -> Any:
        """Replace each frame by the nearest symbol. A model's ``prototypes_`` count as one
        sequence.

        Parameters
        ----------
        X : array of shape (n_frames, n_features), or a list of such
            The frames.

        Returns
        -------
        ndarray of shape (n_frames,), or one for each sequence
            The symbols.
        """
        self._check_fitted()
        rows = read_sequences(Reader(type(self).__name__, takes_trees=True), X)
        # All codes are equally long, so the nearest has the largest product.
        return rows.nested(self.alphabet_[(rows.values @ self.codes_.T).argmax(axis=1)])

    def set_output(self, *, transform: str | None = None) -> Self:
        """Accept a pipeline's setting for the form of the output, and ignore it."""
        return self

    def _complete_loading(self) -> None:
        if self.codes_.ndim != 2 or self.alphabet_.shape != self.codes_.shape[:1]:
            raise ValueError("The encoder's codes do not match its alphabet.")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags


def _words(X: Any) -> list[Any]:
    if (frame := as_frame(X)) is not None:
        X = frame.to_numpy()
    if getattr(X, "ndim", 1) == 2 and X.shape[1] == 1:
        X = X[:, 0]  # one column of words, not many words of one symbol
    words = [X] if isinstance(X, str) else X.to_pylist() if hasattr(X, "to_pylist") else list(X)
    if not words or not all(hasattr(word, "__len__") and len(word) for word in words):
        raise ValueError("X must be a string, or a list of strings or lists with a symbol each.")
    return words


def _symbols(X: Any) -> tuple[NDArray[Any], Layout]:
    """All symbols end to end."""
    words = _words(X)
    if all(isinstance(word, str) for word in words):
        symbols = np.array(["".join(words)]).view("U1")
    else:
        symbols = np.array([symbol for word in words for symbol in word])
    bounds = np.cumsum([0, *map(len, words)])
    return symbols, Layout(bounds, "single" if isinstance(X, str) else "list")
