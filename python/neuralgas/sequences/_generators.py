"""Two classic test signals."""

import numpy as np

from neuralgas._common.parameters import RULES, as_generator, integer
from neuralgas._common.types import Floats, Seed

_REBER = {
    1: (("T", 2), ("P", 3)),
    2: (("S", 2), ("X", 4)),
    3: (("T", 3), ("V", 5)),
    4: (("X", 3), ("S", 6)),
    5: (("P", 4), ("V", 6)),
}
_STEPS_PER_TIME = 10
_DELAY = 17
_TRANSIENT = 500


def reber_words(n_words: int, *, random_state: Seed = None) -> list[str]:
    """Generate words of the Reber grammar. At each of its states, two symbols are equally likely.

    Parameters
    ----------
    n_words : int
        The number of words.

    Returns
    -------
    list of str
        The words, each of which goes from B to E.
    """
    integer(0).check("n_words", n_words)
    RULES["random_state"].check("random_state", random_state)
    random, words = as_generator(random_state), []
    for _ in range(n_words):
        word, state = "B", 1
        while state in _REBER:
            symbol, state = _REBER[state][random.random() < 0.5]
            word += symbol
        words.append(word + "E")
    return words


def mackey_glass(n_frames: int, *, interval: int = 3, random_state: Seed = None) -> Floats:
    """Generate the chaotic series ``x' = 0.2 y / (1 + y^10) - 0.1 x``, where y is x 17 time units
    ago.

    The series starts from a random history, once that has been forgotten.

    Parameters
    ----------
    n_frames : int
        The length of the series.
    interval : int
        The number of time units between two frames.

    Returns
    -------
    ndarray of shape (n_frames, 1)
        The series.
    """
    integer(0).check("n_frames", n_frames)
    integer(1).check("interval", interval)
    RULES["random_state"].check("random_state", random_state)
    lag, step = _DELAY * _STEPS_PER_TIME, 1 / _STEPS_PER_TIME
    first, stride = _TRANSIENT * _STEPS_PER_TIME, interval * _STEPS_PER_TIME
    x = np.full(first + n_frames * stride + lag + 1, as_generator(random_state).uniform(0.5, 1.3))
    decay = np.exp(-0.1 * step * np.arange(1, lag + 1))
    # For one delay ahead the drive is known, so the equation is linear: sum it by trapezoids.
    for now in range(lag, len(x) - lag, lag):
        past = x[now - lag : now + 1]
        drive = 0.2 * past / (1 + past**10)
        gains = step * (drive[:-1] * decay[0] + drive[1:]) / 2
        x[now + 1 : now + lag + 1] = decay * (x[now] + np.cumsum(gains / decay))
    return x[first::stride][:n_frames, None].copy()
