"""Migrates the files and pickles of neuralgas 0.1, whose settings were one flat dict."""

import sys
from types import ModuleType
from typing import Any

import numpy as np

from neuralgas._common.parameters import parameter_names
from neuralgas._common.registry import CLASSES, restored
from neuralgas._input.layout import Layout
from neuralgas._storage.names import FIELDS

Fields = dict[str, Any]

_MODULES = """_classifier _clustering.estimator _clustering.hierarchy _dissimilarities.median
    _dissimilarities.relational _graph _lattices _sequences.maps _sequences.merge
    _sequences.reservoir _sequences.scaler _sequences.symbols _sequences.trees _vectors.gas
    _vectors.growing _vectors.som"""
"""Pickles name their classes by these modules."""

_CONTEXTS = {
    "temporal": "LeakyDistances",
    "recurrent": "LeakyGaps",
    "recursive": "ActivityContext",
    "feedback": "FeedbackContext",
    "structured": "PlaceContext",
}


class _PickledHierarchy:
    def __new__(cls, *parts: Any) -> Any:
        return parts


def provide_modules() -> None:
    """Call this once all classes are defined."""
    module = ModuleType(__name__)
    vars(module).update(CLASSES, Hierarchy=_PickledHierarchy)
    sys.modules.update({f"neuralgas.{name}": module for name in _MODULES.split()})


def upgraded_file(fields: Fields) -> Fields:
    """An estimator's contents. Each kind had its own layout."""
    attributes, state = fields.get("attributes", {}), None
    if "settings" in fields:
        state = _model_state(fields["settings"], fields["state"], "n_epochs_" not in attributes)
        if "layout" in fields:
            attributes["labels_"] = Layout(*fields["layout"]).nested(attributes["labels_"])
    elif "hierarchy" in fields:
        attributes = {"model_": fields["model"], "prototype_labels_": fields["labels"]}
        state = _cells(fields)
    else:
        attributes |= {name: value for name, value in fields.items() if name[-1] == "_"}
    return {"parameters": fields["parameters"], "attributes": attributes, "state": state}


def upgraded_pickle(kind: type, pickled: Fields) -> tuple[Fields, Fields]:
    """An estimator's contents, and what others had set on it. The pickle was its ``__dict__``."""
    others, state = dict(pickled), None
    others.pop("_stream_parameters_seen", None)
    parameters = {name: others.pop(name) for name in parameter_names(kind) if name in others}
    attributes = {name: others.pop(name) for name in pickled if name[-1] == "_"}
    if "_model" in others:
        settings, arrays = others.pop("_settings"), others.pop("_model")
        state = _model_state(settings, arrays, "n_epochs_" not in attributes)
    elif "_hierarchy" in others:
        state = _cells({name: others.pop(f"_{name}") for name in FIELDS["Cells"]})
    return {"parameters": parameters, "attributes": attributes, "state": state}, others


def _picked(name: str, fields: Fields, **changed: Any) -> Any:
    """The value whose fields had these names already, apart from the changed ones."""
    return restored(name, **{n: changed[n] if n in changed else fields[n] for n in FIELDS[name]})


def _schedule(values: tuple[Any, ...]) -> Any:
    return CLASSES["Schedule"](*values)


def _cells(fields: Fields) -> Any:
    """Only the order of the merges was kept, so their levels are 1, 2, 3 and so on."""
    hierarchy = None
    if parts := fields["hierarchy"]:
        names = ("masses", "spacings", "densities", "merges", "n_clusters")
        saved = dict(zip(names, parts, strict=True))
        hierarchy = restored("Hierarchy", **saved, levels=np.arange(len(saved["merges"])) + 1.0)
    return _picked("Cells", fields, hierarchy=hierarchy)


def _neighborhood(settings: Fields) -> Any:
    if "lattice" not in settings:
        return _picked("Ranks", settings)
    return _picked("LatticeKernel", settings, is_normalized=settings["normalize_kernel"])


def _membership(table: Any) -> Any:
    """Each item was a group of its own."""
    if table is None:
        return None
    n_items = table.shape[1]
    return restored("Membership", groups=np.arange(n_items), weights=np.ones(n_items), table=table)


def _model_state(settings: Fields, arrays: Fields, is_stream: bool) -> Any:
    if "is_median" in settings:
        return _picked(
            "Mixtures",
            {"items": None} | settings | arrays,
            landmark_coefficients=_membership(arrays.get("landmark_coefficients")),
            measure=_picked("Measure", settings, options=settings.get("metric_options", {})),
            neighborhood=_neighborhood(settings),
            final_radius=settings["radius"][1],
            links=np.asarray(arrays["edges"]),
        )
    names = ("winner_rate", "neighbor_rate")
    if "max_nodes" in settings:
        training = _picked("Growth", settings, **{n: _schedule(settings[n]) for n in names})
    else:
        given = {"max_edge_age": (0.0, 0.0)} | settings
        schedules = {name: _schedule(given[name]) for name in FIELDS["Annealing"][1:]}
        training = restored("Annealing", neighborhood=_neighborhood(settings), **schedules)
    is_recurrent = "context" in settings
    upgraded = restored(
        "Settings",
        space=_picked("Space", settings, stretches=None),
        training=training,
        n_steps=settings.get("schedule_rows", 0),
        is_stream=is_stream,
        recurrence=_recurrence(settings) if is_recurrent else None,
        frames=_picked("FrameSurvey", settings) if is_recurrent else None,
        may_summarize=False,
    )
    return restored("Codebook", settings=upgraded, arrays=arrays)


def _recurrence(settings: Fields) -> Any:
    if settings["context"] == "merge":
        context = _picked("MergeContext", settings, weight=settings["merge_weight"])
        share = settings["input_weight"]
        is_scheduled = share != "entropy"
        weighting = (
            restored("InputShare", share=_schedule(share))
            if is_scheduled
            else restored("EntropyControl")
        )
    else:
        context, (input, weight) = (
            _picked(_CONTEXTS[settings["context"]], settings),
            settings["weights"],
        )
        name = "StandardizedInput" if input is None else "FixedWeights"
        weighting = _picked(name, {"input": input, "context": weight})
    return _picked(
        "Recurrence", settings, context=context, weighting=weighting, skips_rare_starts=False
    )
