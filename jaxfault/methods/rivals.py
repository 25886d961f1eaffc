"""The field's standard networks and objectives, each as a method by name."""

from typing import Literal

from pydantic import Field

from jaxfault.methods.networks import Preset


class Wdcnn(Preset):
    name = "wdcnn"
    network: str = "wdcnn"
    inputs: Literal["spectrum", "waveform"] = "waveform"


class Udtl(Wdcnn):
    name = "udtl"
    network: str = "udtl"


class ResNet18(Wdcnn):
    name = "resnet-18"
    network: str = "resnet-18"


class ResNet(Preset):
    """`mddan` and `mdian` without their adaptation."""

    name = "resnet"
    network: str = "resnet"


class _AfterWarmUp(Wdcnn):
    warm_up: float = Field(1 / 6, ge=0, lt=1)
    """UDTL's 50 epochs of 300."""


class MkMmd(_AfterWarmUp):
    name = "mk-mmd"
    objective: str = "mk-mmd"


class Jmmd(_AfterWarmUp):
    name = "jmmd"
    objective: str = "jmmd"


class Coral(_AfterWarmUp):
    name = "coral"
    objective: str = "coral"


class Dann(_AfterWarmUp):
    name = "dann"
    objective: str = "dann"


class Cdan(_AfterWarmUp):
    name = "cdan"
    objective: str = "cdan"


class AdaBn(Wdcnn):
    name = "adabn"
    objective: str = "adabn"


class GroupDro(Wdcnn):
    name = "group-dro"
    objective: str = "group-dro"


class Irm(Wdcnn):
    name = "irm"
    version = 2
    objective: str = "irm"


class MixStyle(Wdcnn):
    name = "mixstyle"
    objective: str = "mixstyle"
