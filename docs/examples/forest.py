"""A method of your own from scikit-learn: a forest on the spectrum's principal components."""

from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline

from jaxfault import EstimatorMethod


class PcaForest(EstimatorMethod):
    name = "pca-forest"

    trees: int = 100

    def estimator(self):
        return make_pipeline(PCA(16), RandomForestClassifier(self.trees))
