"""The built-in methods and their parts, by name. Nothing is imported, so listing is instant."""

from typing import NamedTuple


class Entry(NamedTuple):
    place: str
    """Its class, as "module:Name" within this package."""
    summary: str


RIVALS = {
    "wdcnn": Entry("rivals:Wdcnn", "A CNN with a wide first kernel, on the waveform"),
    "udtl": Entry("rivals:Udtl", "The CNN of the UDTL benchmark, on the waveform"),
    "resnet-18": Entry("rivals:ResNet18", "ResNet-18 in one dimension, on the waveform"),
    "resnet": Entry("rivals:ResNet", "The small multi-scale ResNet of mddan, on the spectrum"),
    "forest": Entry("forest:Forest", "A random forest on classical features"),
    "mk-mmd": Entry("rivals:MkMmd", "Adapts: WDCNN with a multi-kernel MMD"),
    "jmmd": Entry("rivals:Jmmd", "Adapts: WDCNN with a joint MMD"),
    "coral": Entry("rivals:Coral", "Adapts: WDCNN with aligned covariances"),
    "dann": Entry("rivals:Dann", "Adapts: WDCNN against a domain critic"),
    "cdan": Entry("rivals:Cdan", "Adapts: WDCNN against a class-conditional critic"),
    "adabn": Entry("rivals:AdaBn", "Adapts: WDCNN with the target's batch statistics"),
    "group-dro": Entry("rivals:GroupDro", "Several sources: WDCNN, weighted to the worst"),
    "irm": Entry("rivals:Irm", "Several sources: WDCNN with an invariance penalty"),
    "mixstyle": Entry("rivals:MixStyle", "Several sources: WDCNN with their styles mixed"),
}
"""The field's standard methods. A user's own version of one may have its name."""
METHODS = {
    "mlcae-knn": Entry("presets:MlcaeKnn", "Neighbours in an auto-encoder's latent space"),
    "pccnn": Entry("pccnn:Pccnn", "A CNN that says unknown below a confidence threshold"),
    "pccnn-conformal": Entry(
        "pccnn:PccnnConformal", "PCCNN, saying unknown by distance, at a rate you set"
    ),
    "envelope": Entry("envelope.method:Envelope", "Fault orders in envelope spectra; needs rpm"),
    "baseline": Entry("baseline:Baseline", "Band levels against a machine's healthy past"),
    "svm": Entry("presets:Svm", "A Gaussian-kernel SVM on the spectrum"),
    "cnn": Entry("presets:Cnn", "A plain CNN on the spectrum"),
    "cnn-mmd": Entry("presets:CnnMmd", "Adapts: the CNN with a marginal MMD"),
    "cmd": Entry("presets:Cmd", "Adapts: the CNN with a central moment discrepancy"),
    "mddan": Entry("presets:Mddan", "Adapts: a multi-scale ResNet with a marginal MMD"),
    "mdian": Entry("presets:Mdian", "Adapts: that ResNet with a class-conditional MMD"),
    **RIVALS,
    "spectrum-knn": Entry("presets:SpectrumKnn", "Control: neighbours with no encoder"),
    "random-knn": Entry("presets:RandomKnn", "Control: neighbours under an untrained encoder"),
    "level-only": Entry("presets:LevelOnly", "Control: neighbours by RMS alone"),
}
DEFAULT_METHOD = "mlcae-knn"
HEALTHY_ONLY_METHOD = "baseline"
"""The default where all recordings are of one class."""
DEFAULT_TRANSFER = "dense"
"""Dense layers that were trained on another machine can let most unknown faults pass."""
PROFILED = {"mlcae-knn": (1024, 4096), "pccnn": (4096, 1024)}
"""What `jaxfault profile` times: each method at its paper's window, and at another."""

PARTS = {
    "network": {
        "cnn": "networks:Cnn",
        "resnet": "networks:ResNet",
        "mlcae": "networks:Mlcae",
        "pccnn": "networks:Pccnn",
        "wdcnn": "networks:Wdcnn",
        "udtl": "networks:Udtl",
        "resnet-18": "networks:ResNet18",
    },
    "objective": {
        "cross-entropy": "objectives.base:Objective",
        "reconstruction": "objectives.reconstruction:Reconstruction",
        "mmd": "objectives.discrepancies:Mmd",
        "conditional-mmd": "objectives.discrepancies:ConditionalMmd",
        "cmd": "objectives.discrepancies:Cmd",
        "coral": "objectives.coral:Coral",
        "mk-mmd": "objectives.discrepancies:Mmd",
        "jmmd": "objectives.discrepancies:Jmmd",
        "dann": "objectives.adversarial:Dann",
        "cdan": "objectives.adversarial:Cdan",
        "adabn": "objectives.adabn:AdaBn",
        "group-dro": "objectives.generalisation:GroupDro",
        "irm": "objectives.generalisation:Irm",
        "mixstyle": "objectives.mixstyle:MixStyle",
    },
    "decision": {
        "own": "decisions.base:Decision",
        "knn": "decisions.vote:Vote",
        "svm": "decisions.svm:Svm",
    },
    "rejector": {
        "distance": "rejectors.distance:Distance",
        "conformal": "rejectors.distance:Conformal",
        "conformal-bands": "rejectors.bands:ConformalBands",
        "confidence": "rejectors.confidence:Confidence",
        "log-confidence": "rejectors.confidence:LogConfidence",
        "majority": "rejectors.majority:Majority",
        "recordings": "rejectors.recordings:Recordings",
    },
}
"""By the setting that chooses one, and by its name there."""
