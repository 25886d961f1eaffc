"""`--keep-models`: saving a fit that is scored, as a model file."""

from jaxfault.engine.fits import Fitted
from jaxfault.results.folder import RunFolder
from jaxfault.results.model_file import save_fit
from jaxfault.running.planning.fits import PlannedFit


def keep_model(folder: RunFolder, fit: PlannedFit, fitted: Fitted) -> str:
    """Save it once, for all the variants that wait for it. Returns its key, or "" if unwanted."""
    if fit.model_facts is None or not (waiting := fit.waiting(folder)):
        return ""
    facts = fit.model_facts.model_copy(update={"settings": waiting[0].method.settings()})
    save_fit(folder.weights(waiting[0].key), fitted, facts.model_dump(mode="json"))
    return waiting[0].key
