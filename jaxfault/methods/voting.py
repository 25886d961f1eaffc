"""Methods that decide by a vote of the nearest training windows."""

from typing import Self

import numpy as np
from pydantic import Field, model_validator

from jaxfault.common.arrays import Floats, Ints
from jaxfault.common.choices import Search
from jaxfault.common.stopwatch import stage
from jaxfault.methods.base import Fitted, Method, Scores, TrainingSet
from jaxfault.methods.neighbors.exact import Distance
from jaxfault.methods.neighbors.search import nearest


class VotingMethod(Method):
    decision_settings = (*Method.decision_settings, "k", "distance", "neighbors")

    k: int = Field(5, ge=1, le=100)
    distance: Distance = "euclidean"
    neighbors: Search = "auto"

    @model_validator(mode="after")
    def _graph_knows_distance(self) -> Self:
        if self.neighbors == "approx" and self.distance == "chi-square":
            raise ValueError("approximate search has no chi-square distance: use exact")
        return self

    def remember(self, fitted: Fitted, training: TrainingSet) -> Floats:
        """Keep the training windows' embedding as the voters, and return it."""
        with stage("encoding", len(training.features)):
            voters = np.nan_to_num(self.embed(fitted, training.features), posinf=0, neginf=0)
        fitted.weights |= {"voters/points": voters, "voters/labels": training.labels}
        return voters

    def classify(self, fitted: Fitted, embedding: Floats) -> Scores:
        voters, labels = fitted.weights["voters/points"], fitted.weights["voters/labels"]
        found = nearest(voters, embedding, self.k, self.distance, self.neighbors)
        shares = vote(labels[found.indices], len(fitted.classes))
        recall = {} if found.recall is None else {"neighbor_recall": found.recall}
        return Scores(np.log(np.maximum(shares, 1e-30)), recall)


def vote(labels: Ints, classes: int) -> Floats:
    """Each class's share of the (queries, k) neighbours' labels."""
    shares: Floats = (labels[:, :, None] == np.arange(classes)).mean(axis=1)
    return shares
