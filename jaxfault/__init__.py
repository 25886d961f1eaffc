"""A JAX benchmark suite for bearing fault diagnosis.

Each name is imported when it is first used, so that the command starts at once.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from jaxfault.data.download import get_dataset as get_dataset
    from jaxfault.data.files import read_recording as read_recording
    from jaxfault.data.inspection import inspect_file as inspect_file
    from jaxfault.data.recording import FaultOrders as FaultOrders
    from jaxfault.data.recording import Recording as Recording
    from jaxfault.diagnosis.estimator import FaultClassifier as FaultClassifier
    from jaxfault.diagnosis.fitting import fit as fit
    from jaxfault.diagnosis.learning import learn as learn
    from jaxfault.diagnosis.model import Model as Model
    from jaxfault.diagnosis.model import load_model as load_model
    from jaxfault.diagnosis.predicting import predict as predict
    from jaxfault.diagnosis.verdicts import diagnose as diagnose
    from jaxfault.engine.device import Compute as Compute
    from jaxfault.errors import InputError as InputError
    from jaxfault.features.views import Facts as Facts
    from jaxfault.methods.base import Fitted as Fitted
    from jaxfault.methods.base import Method as Method
    from jaxfault.methods.base import Scores as Scores
    from jaxfault.methods.network import NetworkMethod as NetworkMethod
    from jaxfault.profiling.sweeps import profile as profile
    from jaxfault.report.rendering import render_report as render_report
    from jaxfault.results.run import Run as Run
    from jaxfault.results.run import load_run as load_run
    from jaxfault.running.benchmark import run as run
    from jaxfault.running.forecast import forecast as forecast
    from jaxfault.running.observer import Observer as Observer
    from jaxfault.running.slurm import Slurm as Slurm

_EXPORTS = {
    "data.download": ["get_dataset"],
    "data.files": ["read_recording"],
    "data.inspection": ["inspect_file"],
    "data.recording": ["FaultOrders", "Recording"],
    "diagnosis.estimator": ["FaultClassifier"],
    "diagnosis.fitting": ["fit"],
    "diagnosis.learning": ["learn"],
    "diagnosis.model": ["Model", "load_model"],
    "diagnosis.predicting": ["predict"],
    "diagnosis.verdicts": ["diagnose"],
    "engine.device": ["Compute"],
    "errors": ["InputError"],
    "features.views": ["Facts"],
    "methods.base": ["Fitted", "Method", "Scores"],
    "methods.network": ["NetworkMethod"],
    "profiling.sweeps": ["profile"],
    "report.rendering": ["render_report"],
    "results.run": ["Run", "load_run"],
    "running.benchmark": ["run"],
    "running.forecast": ["forecast"],
    "running.observer": ["Observer"],
    "running.slurm": ["Slurm"],
}
_MODULE_OF = {name: module for module, names in _EXPORTS.items() for name in names}
__all__ = sorted(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'jaxfault' has no attribute {name!r}")
    return getattr(import_module(f"jaxfault.{_MODULE_OF[name]}"), name)
