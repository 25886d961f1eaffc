import pytest

from jaxfault.report.outline import outline
from jaxfault.report.rendering import render_report as report
from jaxfault.results.record import Failure
from tests.report.made_up_runs import made_up_run, method, part, table_of, task, transfers


def mean_of(run, query):
    return f"{100 * run.scores.query(query).value.mean():.2f}"


def test_one_method_by_task_and_the_gap_over_the_papers_tasks_only(tmp_path):
    paper = {"accuracy": {"a": {"A->B": 0.9, "A->C": 1.0}}}
    run = made_up_run(tmp_path, part({"a": method()}, published=paper))
    table, cells = table_of(run, "Accuracy (%) of a")
    assert cells.loc["Mean", "Mean"] == mean_of(run, "metric == 'accuracy'")
    assert list(cells.Paper[["A->B", "B->A", "Mean"]]) == ["90.00", "–", "–"]
    assert "Balanced accuracy" in cells
    best = run.scores.query("metric == 'accuracy' and task == 'A->B'").nlargest(1, "value").iloc[0]
    assert cells.loc["A->B", "Best (seed)"] == f"{100 * best.value:.2f} ({best.seed})"
    for fact in ("condition-transfer", "3 seeds", "last epoch", "share: bearings", "Its owner"):
        assert fact in table.caption
    gap = table_of(run, "Accuracy (%) against")[1].loc["a"]
    ours = mean_of(run, "metric == 'accuracy' and task in ['A->B', 'A->C']")
    assert [gap.Tasks, gap.Mean, gap.Gap] == ["2 of 6", ours, f"{float(ours) - 95:+.2f}"]


def test_one_seed_shows_no_spread(tmp_path):
    table, cells = table_of(made_up_run(tmp_path, part({"a": method(1)})), "Accuracy")
    assert list(cells) == ["Mean", "Balanced accuracy"]
    assert "One seed" in table.note


@pytest.mark.parametrize(("kind", "label"), [("excerpt", "b †"), ("simulated", "b")])
def test_marks(tmp_path, kind, label):
    methods = {"a": method(adapts=True), "b": method(developed_on=["Rig"], seeded=False)}
    run = made_up_run(tmp_path, part(methods, kind=kind))
    for table in next(outline([run]))[0].tables:
        assert "* Adapts" in table.caption
        assert ("† Development" in table.caption) == (kind == "excerpt")
        assert kind in table.context.brief.lower()
    cells = table_of(run, "Accuracy (%) by method")[1]
    assert list(cells.index) == ["a *", label]
    assert cells.loc[label, "SD seeds"] == "–" != cells.loc[label, "95% interval"]


def test_development_data_is_marked_task_by_task(tmp_path):
    tasks = [task("A", "B"), task("B", "A", machines=["Other"])]
    one = part({"a": method(developed_on=["Rig"])}, tasks, protocol="unseen-machine")
    cells = table_of(made_up_run(tmp_path, one), "Balanced accuracy")[1]
    assert list(cells.index) == ["A->B †", "B->A", "Mean †"]
    assert "Macro AUROC" in cells


def test_few_recordings_are_said_to_be_few(tmp_path):
    table, cells = table_of(made_up_run(tmp_path, part({"a": method()}), recordings=1), "Accuracy")
    assert cells.loc["A->B", "95% interval"].endswith("‡")
    assert "seeds only" in table.caption


def test_noise_and_other_parts_stay_out_of_the_means(tmp_path):
    first = part({"a": method()}, [task("A", "B"), task("A", "B", "noisy", snr_db=-5)])
    run = made_up_run(tmp_path, first, part({"a": method()}, transfers("XY"), name="second"))
    clean = mean_of(run, "metric == 'accuracy' and task == 'A->B'")
    assert table_of(run, "Accuracy (%) of")[1].loc["Mean", "Mean"] == clean
    noisy = table_of(run, "Accuracy (%) against noise")[1].loc["-5", "a"]
    assert noisy.startswith(mean_of(run, "metric == 'accuracy' and task == 'noisy'"))


def test_a_big_sweep_is_one_grid(tmp_path):
    points = [{"k": k, "d": d} for k in range(1, 8) for d in "xy"]
    methods = {f"a[d={p['d']},k={p['k']}]": method(2, settings=p) for p in points}
    run = made_up_run(tmp_path, part(methods, transfers("AB")))
    (table,) = next(outline([run]))[0].tables
    assert table.columns == ["k", "x", "y"]
    assert table.rows[2][2] == mean_of(run, "metric == 'accuracy' and method == 'a[d=y,k=3]'")


def test_self_learning_is_given_by_the_number_of_examples(tmp_path):
    tasks = [task("A", "A", f"from {n}", new=("inner", n)) for n in (12, 3)]
    run = made_up_run(tmp_path, part({"a": method()}, tasks, protocol="self-learning"))
    cells = table_of(run, "New class")[1]
    assert list(cells.index) == ["3", "12"]
    assert cells.a["3"].startswith(mean_of(run, "metric == 'new_accuracy' and task == 'from 3'"))


def test_transfer_time_against_scratch(tmp_path):
    dial = {"rejector": "conformal", "false_unknown_rate": 0.005, "epochs": 30, "draws": 2}
    scratch, head = "p[transfer=scratch]", "p[transfer=head]"
    methods = {
        f"p[transfer={way}]": method(2, settings=dial | {"transfer": way})
        for way in ("scratch", "head")
    }
    tasks = [task(a, b, f"{a}{b} hide inner", hidden="inner") for a, b in ("AB", "BA")]
    paper = {"training_time": {head: {"A->B": 0.34}}, "known_accuracy": {"p": {"A->B": 0.99}}}

    def timed(fits):
        for fit in fits:
            seconds = {"training": 9.5} if fit.method == scratch else {"frozen layers": 0.5}
            slower = {"training": 99} if fit.training_set == "B" else {}
            fit.windows = {"training": 3000} | (
                {} if fit.method == scratch else {"frozen layers": 200}
            )
            fit.seconds = seconds | {"thresholds": 0.5, "compilation": 50} | slower
        bare = {"method": "p", "tasks": [], "scores": {}, "counts": [], "seconds": {"training": 7}}
        return [*fits, fits[0].model_copy(update=bare)]

    one = part(methods, tasks, protocol="machine-transfer", published=paper)
    run = made_up_run(tmp_path, one, edit=timed)
    table, cells = table_of(run, "Training time")
    assert list(cells.loc[head]) == ["1.00", "10.00", "15", "8.00", "80.00", "34.00"]
    assert "7.00 s" in table.note
    assert table_of(run, "Other scores")[1].loc[head, "Rate set"] == "0.50"
    assert table_of(run, "Known accuracy (%) against")[1].loc[head, "Paper"] == "99.00"


def test_bad_fits_are_counted(tmp_path):
    def spoilt(fits):
        fits[-2].flags = ["diverged"]
        return [fit for fit in fits[:-1] if fit.method == "a"]

    failure = Failure(method="a", training_set="C", seed=2, cause="no memory")
    methods = {"b": method(), "a": method()}
    run = made_up_run(tmp_path, part(methods), edit=spoilt, failures=[failure])
    table, cells = table_of(run, "Fits")
    assert list(cells.loc["a"]) == ["18", "1", "1", "0"]
    assert "no memory" in table.note
    cells = table_of(run, "Accuracy (%) by method")[1]
    assert cells.Accuracy["b §"] == "–" != cells.Accuracy["a §"]


@pytest.mark.parametrize("format", ["table", "html"])
def test_a_run_whose_every_fit_failed(tmp_path, format):
    failure = Failure(method="a", training_set="A", seed=0, cause="no memory")
    run = made_up_run(tmp_path, part({"a": method()}), edit=lambda fits: [], failures=[failure])
    assert "no memory" in report([run], format)


def test_several_runs_are_set_side_by_side(tmp_path):
    runs = [made_up_run(tmp_path / name, part({name: method()}, name=name)) for name in "ab"]
    (table,) = next(outline(runs))[0].tables
    assert table.rows[1] == ["b", "–", mean_of(runs[1], "metric == 'balanced_accuracy'")]
