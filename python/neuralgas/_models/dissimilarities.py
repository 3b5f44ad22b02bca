"""The base of the models that need only dissimilarities."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags

from neuralgas import _core
from neuralgas._common.metrics import resolved
from neuralgas._common.parameters import Rule
from neuralgas._common.types import Annealed, Floats, Indices
from neuralgas._input.arrays import weights_or_ones
from neuralgas._input.classes import Supervision
from neuralgas._input.dissimilarities import Measure, Metric
from neuralgas._input.items import read_items
from neuralgas._models import members
from neuralgas._models.base import PrototypeModel
from neuralgas._prototypes.mixtures import Mixtures
from neuralgas._training.dissimilarities import ItemRecipe, Method, fit_mixtures
from neuralgas._training.monitor import Monitor
from neuralgas._training.plan import Fit

METRIC = Rule("a name or a function", lambda value: isinstance(value, str) or callable(value))


@dataclass(eq=False, repr=False, kw_only=True)
class DissimilarityModel(PrototypeModel[Mixtures]):
    n_epochs: int | None = None
    tol: float = 1e-6
    radius: Annealed | None = None
    init: ArrayLike | str = "sample"
    metric: Metric = "precomputed"
    already_squared: bool = False
    patch_size: int | None = None
    n_exemplars: int = 5

    _own_rules: ClassVar[dict[str, Rule]] = {"metric": METRIC}

    @abstractmethod
    def _method(self) -> Method:
        """The values that the model is composed of."""

    @property
    def exemplars_(self) -> Indices:
        """ndarray of shape (n_prototypes,): The index of the training item nearest to each
        prototype.
        """
        return self._fitted().exemplars.copy()

    def fit(self, X: ArrayLike, y: None = None, sample_weight: ArrayLike | None = None) -> Self:
        """Train the model from the start. If the call fails or is interrupted, the model stays as
        it was.
        """
        self._fit(X, sample_weight)
        return self

    def fit_transform(
        self, X: ArrayLike, y: None = None, sample_weight: ArrayLike | None = None
    ) -> Floats:
        """Fit the model, and transform the same items.

        Returns
        -------
        ndarray of shape (n_items, n_prototypes)
            The distance from each item to every prototype.
        """
        mixtures = self.fit(X, sample_weight=sample_weight)._state
        return mixtures.distances(mixtures.read_training(X))

    def cost(
        self, X: ArrayLike, sample_weight: ArrayLike | None = None, radius: float | None = None
    ) -> float:
        """Compute the sum that training lowers, as ``NeuralGas.cost`` or ``SelfOrganizingMap.cost``
        does.

        Parameters
        ----------
        X : array-like of shape (n_new_items, n_items), or a list of items
            The items, in the form that ``predict`` takes.
        radius : float
            The radius of the neighborhood. By default it is the one at which training ended.

        Returns
        -------
        float
            A weighted sum of squared distances from the items to the prototypes.
        """
        mixtures = self._fitted()
        rule, radius = members.cost_rule(mixtures.neighborhood, radius, mixtures.final_radius)
        items = mixtures.read(X, sample_weight)
        weights, n_threads = weights_or_ones(items.weights, len(items)), items.reader.n_threads
        return sum(
            _core.assignment_cost(rule, squares, weights[part], radius, n_threads)
            for part, squares in mixtures.squares(items)
        )

    def _train(
        self,
        X: Any,
        sample_weight: ArrayLike | None,
        random: np.random.Generator,
        monitor: Monitor,
        supervision: Supervision | None,
    ) -> Fit:
        metric = resolved(self.metric)
        items = read_items(self._reader(), X, sample_weight, metric, is_training=True)
        measure = Measure.fitted(metric, items, already_squared=self.already_squared)
        recipe = ItemRecipe(
            method=self._method(),
            init=self.init,
            n_epochs=self.n_epochs,
            tol=self.tol,
            radius=self.radius,
            patch_size=self.patch_size,
            n_exemplars=self.n_exemplars,
            shuffle=self.shuffle,
        )
        return fit_mixtures(items, measure, recipe, random, monitor, supervision)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = tags.input_tags.positive_only = (
            resolved(self.metric) == "precomputed"
        )
        tags.input_tags.string = callable(self.metric)
        return tags
