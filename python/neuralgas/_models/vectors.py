"""The base of the models of vectors."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags

from neuralgas._common.metrics import resolved
from neuralgas._input.classes import Supervision
from neuralgas._input.reader import Features
from neuralgas._input.vectors import read_rows
from neuralgas._models import members, streams
from neuralgas._models.base import PrototypeModel
from neuralgas._prototypes.codebook import Codebook
from neuralgas._settings.space import stretches_for
from neuralgas._training.codebooks import Recipe, fit_codebook
from neuralgas._training.fixed_size import FixedSize
from neuralgas._training.growing import Growing
from neuralgas._training.monitor import Monitor
from neuralgas._training.plan import Fit


@dataclass(eq=False, repr=False, kw_only=True)
class VectorModel(PrototypeModel[Codebook]):
    metric: str = "euclidean"
    feature_weights: ArrayLike | None = None
    missing: str = "raise"

    prototypes_ = members.prototypes_
    from_prototypes = classmethod(members.from_prototypes)
    impute = members.impute
    graph = members.graph

    @abstractmethod
    def _recipe(self) -> Recipe:
        """The values that the model is composed of."""

    def _recipe_of(self, method: FixedSize | Growing) -> Recipe:
        metric = resolved(self.metric)
        weights: Any = self.feature_weights
        names = Features.of(0, weights.keys()).names if hasattr(weights, "keys") else None
        recipe = Recipe(method, self.shuffle, metric)
        return recipe._replace(stretches=stretches_for(weights, metric), stretched_names=names)

    def fit(self, X: ArrayLike, y: None = None, sample_weight: ArrayLike | None = None) -> Self:
        """Train the model from the start. If the call fails or is interrupted, the model stays as
        it was.
        """
        self._fit(X, sample_weight)
        return self

    def partial_fit(
        self, X: ArrayLike, y: None = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Train on these rows, once each and in their order, from where training left off.

        The model is the same however a stream is cut into calls, and it keeps the precision of
        the first call. That call may hold a single row. If any row is refused, none is learned.
        """
        streams.partial_fit(self, self._recipe, read_rows, X, sample_weight)
        return self

    def _train(
        self,
        X: Any,
        sample_weight: ArrayLike | None,
        random: np.random.Generator,
        monitor: Monitor,
        supervision: Supervision | None,
    ) -> Fit:
        recipe = self._recipe()
        rows = read_rows(self._reader()._replace(stretches=recipe.stretches), X, sample_weight)
        return fit_codebook(rows, recipe, random, monitor, supervision)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan, tags.input_tags.sparse = self._reader().allows_missing, True
        return tags
