"""The names in files and pickles. Nothing else is written, so this module is the format.

An estimator is saved under its public name, with its parameters and its fitted attributes under
theirs, and with its ``state``. Changing a name here takes a new version and a migration.
"""

FORMAT = "neuralgas"
VERSION = 2
HEADER = "header.json"

_FIELDS = {
    "Graph": "prototypes edges",
    "Tree": "values children",
    "RectangularLattice": "rows cols toroidal",
    "HexagonalLattice": "rows cols toroidal",
    "HyperbolicLattice": "rings degree",
    "Codebook": "settings arrays coverage",
    "Coverage": "masses squared_error",
    "Settings": "space training n_steps is_stream recurrence frames ignored "
    "n_fitted_rows may_summarize n_errors_seen typical_errors",
    "Space": "n_features metric stretches",
    "Schedule": "start end first last",
    "Annealing": "neighborhood radius learning_rate max_edge_age",
    "Growth": "max_nodes insertion_period winner_rate neighbor_rate max_edge_age edge_aging error "
    "split_decay error_decay utility_ratio",
    "Summarizing": "neighborhood is_net radius max_edge_age memory ticks_per_jump",
    "Ranks": "n_prototypes",
    "LatticeKernel": "lattice kernel winner is_normalized",
    "Recurrence": "context weighting max_children skips_rare_starts",
    "FrameSurvey": "center variance max_children",
    "MergeContext": "weight first_context",
    "LeakyDistances": "leak",
    "LeakyGaps": "leak",
    "ActivityContext": "",
    "FeedbackContext": "leak",
    "PlaceContext": "diameter",
    "FixedWeights": "input context",
    "StandardizedInput": "context",
    "InputShare": "share",
    "EntropyControl": "",
    "Mixtures": "measure neighborhood final_radius spread n_items support items mixing offsets "
    "between exemplars landmark_coefficients links",
    "Membership": "groups weights table",
    "Measure": "metric is_plain options",
    "Cells": "hierarchy hits winners seed has_lost_clusterer",
    "Hierarchy": "masses spacings densities merges levels n_clusters",
    "Watch": "normal threshold memory",
    "Threshold": "level median",
    "Memory": "values count capacity seed",
    "NormalRows": "geometries",
    "Geometry": "units offsets gains axes stretches codebooks typical",
    "Units": "centers sizes is_compressed",
    "NormalFrames": "scales channels normals prototypes is_causal",
    "Discriminant": "centers units axes prototypes labels n_classes sharpness",
    "Regression": "masses means misses n_ranks errors one_sigma is_single",
    "Vocabulary": "channels lenses centers spreads",
    "Lens": "span is_differenced is_shape columns sizes lengths values",
}
FIELDS = {name: fields.split() for name, fields in _FIELDS.items()}
"""For each class of values, the fields that are saved."""

ARRAYS = {
    *("prototypes", "residuals", "edges", "edge_ages", "steps", "seeded", "unseen_features"),
    *("node_ids", "next_id", "errors", "utilities", "error_scale", "last_wins"),
    *("contexts", "context_residuals", "places", "carried_past", "queried_past", "weights"),
    *("window_wins", "frame_mean", "frame_spread", "entropy_control", "labels", "label_height"),
    *("summary", "summary_residuals", "summary_masses", "summary_scatters", "summary_steps"),
    *(
        "summary_cells",
        "summary_debts",
        "masses",
        "clock",
        "jumps",
        "last_pair",
        "last_refit",
        "tallies",
    ),
    *("joint", "joint_residuals", "joint_scales", "sequence_starts"),
}
"""The arrays of a ``Codebook``. Those of a slot for a child end in its number."""
