from rich.console import Console

from jaxfault.report.formats.terminal import print_summary
from jaxfault.results.record import Failure
from tests.report.made_up_runs import made_up_run, method, part, table_of


def test_the_summary_and_the_notebook_give_the_lead_and_hide_no_trouble(tmp_path):
    def spoilt(fits):
        fits[0].flags = ["diverged"]
        return fits[:-1]

    failure = Failure(method="b", training_set="C", seed=2, cause="no <memory>")
    one = part({"<i>": method(), "b": method()}, kind="simulated")
    run = made_up_run(tmp_path, one, edit=spoilt, failures=[failure])
    with (console := Console(width=200)).capture() as printed:
        print_summary(run, console)
    notebook = run._repr_html_()
    score = table_of(run, "Accuracy (%) by method")[1].Accuracy["<i>"]
    for text in printed.get(), notebook:
        facts = score, "SIMULATED", "3 seeds", "share: bearings", "1 fit of b failed", "diverged"
        assert all(fact in text for fact in (*facts, "§ Some fits failed"))
        assert text.count("Data:") == 1
    assert "2,500 windows/s" in printed.get()
    assert "<i>" not in notebook
    assert "<memory>" not in notebook
    assert repr(run) == f"Run({str(tmp_path)!r}, suite='rig', methods=2, tasks=6)"
