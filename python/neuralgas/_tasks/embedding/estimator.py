"""Rows in the plane or in space, from any model."""

from copy import copy
from dataclasses import KW_ONLY
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.frozen import FrozenEstimator

from neuralgas._common.parameters import NONE, Rule, as_generator, check_parameters, integer
from neuralgas._common.registry import estimator
from neuralgas._common.types import Seed
from neuralgas._input.arrays import refuse_all_zero
from neuralgas._input.reader import Reader
from neuralgas._input.rows import Rows
from neuralgas._models.access import MODEL, prototypes_of, unfrozen
from neuralgas._prototypes.protocol import Prototypes
from neuralgas._tasks.clustering.estimator import PrototypeClustering
from neuralgas._tasks.codebook import digest_of, draft, read_table
from neuralgas._tasks.embedding.places import laid_out, placed
from neuralgas._tasks.wrapper import Wrapper, with_own_options

_N_PROTOTYPES = 4000
"""Twice those of a clustering: a picture shows detail within the clusters too."""

_CLUSTERING = Rule(
    "a PrototypeClustering", lambda model: isinstance(unfrozen(model), PrototypeClustering)
)


@estimator
class PrototypeEmbedding(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Wrapper):
    """Places rows in two or three dimensions, so that neighbors stay neighbors.

    It lays out the prototypes by the forces of t-SNE, with springs that keep the large
    distances. Each row, old or new, then goes among its nearest prototypes. The manual's page on
    pictures has the formulas.

    Parameters
    ----------
    model : neuralgas model or PrototypeClustering
        The model whose prototypes are laid out. A clone of it is fitted, unless it is in
        scikit-learn's ``FrozenEstimator``. A fitted clustering lends its model as it is. None
        takes a ``VectorQuantizer`` with 4,000 prototypes, or with one for each distinct row if
        there are fewer. That learns from a sample of 100,000 distinct rows, on at most 48
        principal components.
    n_components : {2, 3}
        The number of dimensions of the picture.

    Attributes
    ----------
    prototype_embedding_ : ndarray of shape (n_prototypes, n_components)
        The place of each prototype in the picture.
    edge_length_ : float
        The typical distance between neighboring prototypes in the picture.
    model_ : fitted model
        The model that holds the prototypes.
    clustering_ : PrototypeClustering
        The fitted clustering. It exists only if ``model`` is one.

    See Also
    --------
    neuralgas.plot.embedding : Draws the picture.
    SelfOrganizingMap : A grid of typical rows.

    References
    ----------
    - van der Maaten, L. and Hinton, G. (2008). Visualizing data using t-SNE.

    Examples
    --------
    >>> import neuralgas as ng
    >>> from sklearn.datasets import load_digits
    >>> ng.PrototypeEmbedding(random_state=0).fit_transform(load_digits().data).shape
    (1797, 2)
    """

    model: Any = None
    _: KW_ONLY
    n_components: int = 2
    random_state: Seed = None
    n_threads: int | None = None
    verbose: bool = False

    _own_rules: ClassVar[dict[str, Rule]] = {
        "model": MODEL | _CLUSTERING | NONE,
        "n_components": integer(2, 3),
    }

    def fit(self, X: Any, y: None = None, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the model and lay out its prototypes. A call that fails changes nothing.

        Each distinct row takes the same room in the picture, unless its weight is 0.
        """
        check_parameters(self)
        random = as_generator(self.random_state)
        if self.model is None:
            rows = read_table(Reader.of(self, is_fitting=True), X, sample_weight)
            found = draft(rows, random, _N_PROTOTYPES, verbose=self.verbose)
            fitted, digest = {"model_": found.model(rows.reader)}, found.digest
        else:
            fitted = self._fit_given(self.model, X, sample_weight, int(random.integers(2**31)))
            prototypes = prototypes_of(fitted["model_"])
            rows = prototypes.read_training(X, sample_weight)
            refuse_all_zero(rows.weights)
            digest = digest_of(prototypes, rows, random)
        points, length = laid_out(digest, self.n_components, self.n_threads)
        return self._set_fitted(**fitted, prototype_embedding_=points, edge_length_=length)

    def fit_transform(self, X: Any, y: None = None, sample_weight: ArrayLike | None = None) -> Any:
        """Fit the embedding, and place the same rows.

        Returns
        -------
        ndarray of shape (n_rows, n_components)
            The place of each row.
        """
        prototypes = prototypes_of(self.fit(X, y, sample_weight).model_)
        return self._places(prototypes, prototypes.read_training(X))

    def transform(self, X: Any) -> Any:
        """Place rows in the picture. A row's place does not depend on the other rows.

        Returns
        -------
        ndarray of shape (n_rows, n_components)
            The place of each row.
        """
        self._check_fitted()
        prototypes = prototypes_of(self.model_)
        return self._places(prototypes, prototypes.read(X))

    def _fit_given(
        self, model: Any, X: Any, sample_weight: ArrayLike | None, seed: int
    ) -> dict[str, Any]:
        is_clustering = _CLUSTERING.accepts(model)
        is_lent = is_clustering and unfrozen(model).__sklearn_is_fitted__()
        if not (is_lent or isinstance(model, FrozenEstimator)):
            model = with_own_options(self, model, seed).fit(X, sample_weight=sample_weight)
        if is_clustering:
            return {"model_": model.model_, "clustering_": copy(unfrozen(model))}
        return {"model_": model}

    def _places(self, prototypes: Prototypes, rows: Rows) -> Any:
        return rows.nested(placed(prototypes, rows, self.prototype_embedding_, self.edge_length_))

    @property
    def _n_features_out(self) -> int:
        return int(self.prototype_embedding_.shape[1])

    def _complete_loading(self) -> None:
        points, count = self.prototype_embedding_, len(prototypes_of(self.model_))
        is_whole = points.shape in [(count, 2), (count, 3)] and np.isfinite(points).all()
        if not (is_whole and points.dtype == np.float64 and 0 < self.edge_length_ < np.inf):
            raise ValueError("The embedding does not match its model.")
