import numpy as np
import pandas as pd
import pytest

from jaxfault.common.errors import InputError
from jaxfault.report.figures import latent
from jaxfault.report.figures.fits import fit_galleries
from jaxfault.report.figures.scores import score_galleries
from jaxfault.report.rendering import render_report as report
from jaxfault.report.study import studies
from jaxfault.results.combining import combined
from tests.report.made_up_runs import made_up_run, method, part, task, transfers


def first_axes(galleries, title):
    gallery = next(gallery for gallery in galleries if gallery.title == title)
    return [figure.axes[0] for _, figure in gallery.figures]


def legend(axes):
    return [text.get_text() for text in axes.get_legend().get_texts()]


def test_a_small_sweep_of_any_number_draws_its_curve_in_order(tmp_path):
    sizes = {"mine[bands=64]": 64, "mine": 32, "mine[bands=8]": 8}
    methods = {name: method(1, settings={"bands": n, "z": -n}) for name, n in sizes.items()}
    methods |= {f"other[kind={kind}]": method(1, settings={"kind": kind}) for kind in "xy"}
    run = made_up_run(tmp_path, part(methods, [task("A", "B")]))
    (axes,) = first_axes(score_galleries(next(studies(run))), "Trends")
    assert axes.get_xlabel() == "bands"
    assert [label.get_text() for label in axes.get_xticklabels()] == ["8", "32", "64"]
    scores = run.scores.query("metric == 'accuracy'").set_index("method").value
    assert axes.lines[0].get_ydata() == pytest.approx(100 * scores[[*sizes][::-1]].to_numpy())


def test_an_axis_of_percents_has_no_tick_beyond_100(tmp_path):
    methods = {f"mine[bands={n}]": method(2, settings={"bands": n}) for n in (8, 32)}
    run = made_up_run(tmp_path, part(methods, [task("A", "B")]))
    run.scores["value"] = 1.0
    galleries = list(score_galleries(next(studies(run))))
    (trend,), (seeds,) = first_axes(galleries, "Trends"), first_axes(galleries, "Every seed")
    assert set(trend.lines[0].get_ydata()) == set(seeds.lines[0].get_xdata()) == {100}
    for low, high in trend.get_ylim(), seeds.get_xlim():
        assert low < 100 < high < 100.5


def test_each_term_of_a_loss_is_saved_and_drawn_by_name(tmp_path):
    def with_terms(fits):
        fits[0].loss_terms = {"fit": [1.0, 0.1, 0.03], "_a.b": [np.nan, 0.1, 0.02]}
        fits[0].validation_losses = [1.1, 0.3, 0.4]
        fits[2].losses = []
        return fits

    one = part({name: method(1) for name in "abc"}, [task("A", "B")])
    run = made_up_run(tmp_path, one, edit=with_terms)
    late = run.losses.query("term == '_a.b'").dropna()
    assert late[["method", "epoch", "value"]].to_numpy().tolist() == [["a", 2, 0.1], ["a", 3, 0.02]]
    several, single = first_axes(fit_galleries(next(studies(run))), "Training loss")
    lines = dict(zip(legend(several), several.lines, strict=True))
    assert set(lines) == {"loss", "validation", "fit", "_a.b"}
    assert list(lines["fit"].get_ydata()[-3:]) == [1.0, 0.1, 0.03]
    assert single.get_legend() is None


@pytest.mark.parametrize(
    ("protocol", "sides"),
    [
        ("condition-transfer", ["Source A", "Target C"]),
        ("machine-transfer", ["Training A", "Test C"]),  # both are of the target machine
    ],
)
def test_tsne_shows_the_chosen_tasks_two_sides_in_13_looks(tmp_path, monkeypatch, protocol, sides):
    monkeypatch.setattr(latent, "_flattened", lambda points: points)
    runs = [
        made_up_run(
            tmp_path / name,
            part({"a": method(1, settings={"kind": name})}, transfers(), protocol=protocol),
        )
        for name in ("one", "two")
    ]
    for height, run in enumerate(runs):
        rows = [
            ("rig", "a", not name, name, f"class {number}", condition, [x, height + number / 99])
            for x, (name, condition) in enumerate([("", "A"), ("A->B", "B"), ("A->C", "C")])
            for number in range(13)
        ]
        columns = ["part", "method", "trained_on", "task", "label", "condition", "point"]
        (run.path / "embeddings").mkdir()
        pd.DataFrame(rows, columns=columns).to_parquet(run.path / f"embeddings/{0:020}.parquet")
    study_of = {task.name: study for study in studies(*combined(runs)) for task in study.tasks}
    (gallery,) = latent.latent_gallery(study_of["A->C"], "A->C")
    for height, (_, figure) in enumerate(gallery.figures):
        by_class, by_side = figure.axes
        assert legend(by_side) == sides
        assert [list(line.get_xydata()[0]) for line in by_side.lines] == [[0, height], [2, height]]
        assert len({line.get_color() for line in by_class.lines}) == len(legend(by_class)) == 13
    assert height == 1
    with pytest.raises(InputError, match="no embeddings of B->A"):
        list(latent.latent_gallery(study_of["B->A"], "B->A"))


def test_figures_replace_only_their_own_files(tmp_path):
    run = made_up_run(tmp_path, part({"a": method()}), edit=lambda fits: [])
    for _ in range(2):
        report(run, "html", figures=tmp_path / "drawn")
    assert (tmp_path / "drawn" / "throughput.pdf").exists()
    (tmp_path / "throughput.pdf").write_text("mine")
    with pytest.raises(InputError, match="did not draw"):
        report(run, "html", figures=tmp_path)
    assert (tmp_path / "throughput.pdf").read_text() == "mine"
