"""The built-in methods by name. Importing this imports none of them, so listing is instant."""

from typing import NamedTuple


class Entry(NamedTuple):
    module: str
    class_name: str
    summary: str


METHODS = {
    "mlcae-knn": Entry("mlcae_knn", "MlcaeKnn", "Neighbours in an auto-encoder's latent space"),
    "pccnn": Entry("pccnn", "Pccnn", "A CNN that says unknown below a confidence threshold"),
    "pccnn-conformal": Entry(
        "pccnn", "PccnnConformal", "PCCNN, saying unknown by distance, at a rate you set"
    ),
    "envelope": Entry("envelope.method", "Envelope", "Fault orders in envelope spectra; needs rpm"),
    "svm": Entry("svm", "Svm", "A Gaussian-kernel SVM on the spectrum"),
    "cnn": Entry("cnn", "Cnn", "A plain CNN on the spectrum"),
    "cnn-mmd": Entry("adaptation", "CnnMmd", "Adapts: the CNN with a marginal MMD"),
    "cmd": Entry("adaptation", "Cmd", "Adapts: the CNN with a central moment discrepancy"),
    "mddan": Entry("adaptation", "Mddan", "Adapts: a multi-scale ResNet with a marginal MMD"),
    "mdian": Entry("adaptation", "Mdian", "Adapts: that ResNet with a class-conditional MMD"),
    "spectrum-knn": Entry("controls", "SpectrumKnn", "Control: neighbours with no encoder"),
    "random-knn": Entry("controls", "RandomKnn", "Control: neighbours under an untrained encoder"),
    "level-only": Entry("controls", "LevelOnly", "Control: neighbours by RMS alone"),
}
