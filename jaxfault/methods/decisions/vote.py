"""A vote of the nearest training windows."""

from typing import Self

import numpy as np
from pydantic import Field, model_validator

from jaxfault.common.arrays import Floats, Ints
from jaxfault.common.choices import Search
from jaxfault.common.stopwatch import stage
from jaxfault.engine.fits import Fitted, TrainingSet
from jaxfault.engine.weights import Weights
from jaxfault.methods.base import Method, Scores
from jaxfault.methods.decisions.base import Decision
from jaxfault.methods.neighbors.exact import Distance
from jaxfault.methods.neighbors.search import nearest


class Vote(Decision):
    after_fitting = ("k", "distance", "neighbors")

    k: int = Field(5, ge=1, le=100)
    distance: Distance = "euclidean"
    neighbors: Search = "auto"

    @model_validator(mode="after")
    def _graph_knows_distance(self) -> Self:
        if self.neighbors == "approx" and self.distance == "chi-square":
            raise ValueError("approximate search has no chi-square distance: use exact")
        return self

    def fit(self, method: Method, fitted: Fitted, training: TrainingSet) -> Weights:
        with stage("encoding", len(training.features)):
            voters = np.nan_to_num(method.embedded(fitted, training.features), posinf=0, neginf=0)
        return {"voters/points": voters, "voters/labels": training.labels}

    def classify(self, method: Method, fitted: Fitted, embedding: Floats) -> Scores:
        voters, labels = fitted.weights["voters/points"], fitted.weights["voters/labels"]
        # With fewer than k windows of every class, the right one could never win the vote.
        k = min(self.k, int(np.bincount(labels).max()))
        found = nearest(voters, embedding, k, self.distance, self.neighbors)
        shares = vote(labels[found.indices], len(fitted.classes))
        recall = {} if found.recall is None else {"neighbor_recall": found.recall}
        return Scores(np.log(np.maximum(shares, 1e-30)), recall)


def vote(labels: Ints, classes: int) -> Floats:
    """Each class's share of the (queries, k) neighbours' labels."""
    shares: Floats = (labels[:, :, None] == np.arange(classes)).mean(axis=1)
    return shares
