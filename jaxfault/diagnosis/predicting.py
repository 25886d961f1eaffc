"""`jaxfault predict`: verdicts for files and manifests, where one bad file spoils no other."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from pathlib import Path

from jaxfault.common.errors import InputError
from jaxfault.data.manifest import find_inputs
from jaxfault.data.recording import FaultOrders, Recording
from jaxfault.diagnosis.model import Model, load_model
from jaxfault.diagnosis.verdicts import Verdict, diagnose
from jaxfault.engine.device import Compute


def predict(
    model: Model | str | Path,
    inputs: str | Path | Sequence[str | Path],
    *,
    sample_rate: float | None = None,
    channel: str | None = None,
    rpm: float | None = None,
    orders: FaultOrders | None = None,
    on_error: Callable[[InputError], None] | None = None,
    on_verdict: Callable[[Verdict, Recording], None] | None = None,
) -> list[Verdict]:
    """A verdict for each recording, and for each row of each manifest, in order.

    Args:
        model: From `fit` or `load_model`, or a model's file.
        inputs: Recordings' files, manifests or folders.
        sample_rate: In Hz. It, `channel`, `rpm` and `orders` fill in what an input leaves empty.
        on_error: Is handed the `InputError` of an input that cannot be read, which is else raised.
        on_verdict: Is called as each verdict is reached, while its recording is still in memory.
    """
    model = model if isinstance(model, Model) else load_model(model)
    paths = [inputs] if isinstance(inputs, str | Path) else inputs
    verdicts = []
    with Compute().activated():
        for source in paths:
            for name, row_channel, load in find_inputs(source, sample_rate, channel):
                try:
                    recording = _filled(load(), rpm, orders or FaultOrders())
                    verdict = replace(diagnose(model, recording), path=name, channel=row_channel)
                except InputError as error:
                    if on_error is None:
                        raise
                    on_error(error)
                    continue
                verdicts.append(verdict)
                if on_verdict:
                    on_verdict(verdict, recording)
                del recording  # or two long ones would be held while the next is read
    return verdicts


def _filled(recording: Recording, rpm: float | None, orders: FaultOrders) -> Recording:
    own = {name: order for name, order in asdict(recording.orders).items() if order}
    return replace(recording, rpm=recording.rpm or rpm, orders=replace(orders, **own))
