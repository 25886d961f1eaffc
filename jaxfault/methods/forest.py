"""A random forest on the classical features of a window's waveform and spectrum."""

from typing import Any

import numpy as np
from pydantic import Field

from jaxfault.common.arrays import Floats
from jaxfault.engine.fits import Fitted, TrainingSet
from jaxfault.engine.weights import Weights
from jaxfault.methods.base import Method, Scores
from jaxfault.windows.classical import ClassicalFeatures
from jaxfault.windows.features import Features
from jaxfault.windows.scaling import fit_min_max, min_max
from jaxfault.windows.views import View

_BLOCK_WINDOWS = 1024


class Forest(Method):
    """scikit-learn grows the trees. They are kept as plain arrays, which are safe to open."""

    name = "forest"
    cpu_only = True

    trees: int = Field(100, ge=1, le=10_000)

    def view(self) -> View:
        return ClassicalFeatures(self.window, self.hop or self.window)

    def fit(self, training: TrainingSet) -> Fitted:
        from sklearn.ensemble import RandomForestClassifier

        fitted = training.fitted(fit_min_max(training.features, "per-bin"))
        forest = RandomForestClassifier(self.trees, random_state=training.seed)
        forest.fit(self.embed(fitted, training.features), training.labels)
        fitted.weights |= _as_arrays(forest, len(training.classes))
        return fitted

    def embed(self, fitted: Fitted, features: Features) -> Floats:
        """Scaling means nothing to a tree, but the rejector measures distances here."""
        return min_max(fitted.weights, features).reshape(len(features), -1)

    def classify(self, fitted: Fitted, embedding: Floats) -> Scores:
        blocks = np.split(embedding, range(_BLOCK_WINDOWS, len(embedding), _BLOCK_WINDOWS))
        votes = np.concatenate([_votes(fitted.weights, block) for block in blocks])
        return Scores(np.log(np.maximum(votes, 1e-30)))


def _as_arrays(forest: Any, classes: int) -> Weights:
    """The nodes of all trees, end to end. A leaf's children are 0, and others lie further on."""
    trees = [each.tree_ for each in forest.estimators_]

    def column(name: str) -> Any:
        return np.concatenate([getattr(tree, name) for tree in trees])

    children = np.column_stack([column("children_left"), column("children_right")])
    shares = np.zeros((len(children), classes), np.float32)
    shares[:, forest.classes_] = column("value")[:, 0]
    return {
        "forest/roots": np.cumsum([0, *(tree.node_count for tree in trees[:-1])]),
        "forest/children": children.clip(0).astype(np.uint32),  # counted from their tree's root
        "forest/feature": column("feature").clip(0).astype(np.int32),
        "forest/threshold": column("threshold"),
        "forest/shares": shares,
    }


def _votes(weights: Weights, rows: Floats) -> Floats:
    """Each class's mean share in the leaves that a row reaches."""
    roots, children, feature, threshold, shares = (
        weights[f"forest/{name}"]
        for name in ("roots", "children", "feature", "threshold", "shares")
    )
    nodes = np.broadcast_to(roots, (len(rows), len(roots)))
    while True:
        right = np.take_along_axis(rows, feature[nodes], axis=1) > threshold[nodes]
        further = np.maximum(nodes, roots + children[nodes, right.astype(int)])
        if (further == nodes).all():
            votes: Floats = shares[nodes].mean(axis=1)
            return votes
        nodes = further
