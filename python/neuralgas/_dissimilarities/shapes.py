"""The two neighborhoods of dissimilarity models: ranks and lattices."""

import numpy as np

from neuralgas._dissimilarities.fitting import METRIC, DissimilarityModel
from neuralgas._fitting import size_for
from neuralgas._maps import MapMixin
from neuralgas._types import Settings


class Gas(DissimilarityModel):
    n_prototypes: int | None

    def _shape(self, n_items: int) -> Settings:
        given = None if isinstance(self.init, str) else len(np.atleast_1d(self.init))
        size = self.n_prototypes or given or min(size_for(n_items), n_items)
        return {"n_prototypes": size, "radius": (size / 2, 0.01)}


class Map(MapMixin, DissimilarityModel):
    _own_rules = MapMixin._own_rules | {"metric": METRIC}

    def _shape(self, n_items: int) -> Settings:
        settings = self._map_settings(self.lattice, n_items)
        return settings | {"radius": self._default_radius(settings["lattice"])}
