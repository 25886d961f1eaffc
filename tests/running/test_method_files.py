"""Methods in users' own files."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

import jaxfault
from jaxfault import InputError
from jaxfault.cli import app
from jaxfault.methods.files import methods_in_file
from tests.manifests import read_rows, write_manifest

EXAMPLES = Path(__file__).parents[2] / "docs" / "examples"
TWO = """
import numpy as np
from jaxfault import Method

def loudest(rows):
    return rows.max(axis=1, keepdims=True)

class Base(Method):
    seeded = False
    decision: str = "knn"

    def fit(self, training):
        return training.fitted({})

class Peak(Base):
    name = "peak"

    def embed(self, fitted, features):
        return loudest(np.asarray(features))

class Place(Base):
    name = "place"
    window: int = 300

    def embed(self, fitted, features):
        return np.asarray(features).argmax(axis=1, keepdims=True) * 1.0
"""
BAD_VIEW = """    def view(self):
        from jaxfault import Waveform
        return type("Bad", (Waveform,), {"transform": lambda *_: 1 / 0})(64)
"""


@pytest.fixture
def manifest(tmp_path):
    return write_manifest(tmp_path / "rig")


@pytest.fixture
def file(tmp_path):
    (path := tmp_path / "two.py").write_text(TWO)
    return path


def run(manifest, methods, **more):
    out = manifest.parent / "run"
    return jaxfault.run(manifest, methods=methods, seeds=1, out=out, page=False, **more)


def test_a_file_that_cannot_be_pickled_and_imports_its_neighbour_runs_on_workers(manifest, file):
    file.with_name("encoder.py").write_text("import threading\nLOCK = threading.Lock()\n")
    locked = TWO.replace("    return rows.max", "    with LOCK:\n        return rows.max")
    file.write_text(f"from encoder import LOCK\n{locked}")
    result = run(manifest, [f"{file}[k=1]"], compute=jaxfault.Compute(device="cpu"))
    assert set(result.scores.method) == {"peak[k=1]", "place[k=1]"}


@pytest.mark.usefixtures("in_process")
class TestInThisProcess:
    def test_a_declared_window_is_kept_and_another_follows_the_speed(self, manifest, file):
        methods = run(manifest, [file]).record.parts[0].methods
        assert (methods["place"].settings["window"], methods["peak"].settings["window"]) == (
            300,
            1024,
        )
        slow = write_manifest(manifest.parent / "slow", speeds=(700, 750))
        methods = run(slow, [file]).record.parts[0].methods
        assert (methods["place"].settings["window"], methods["peak"].settings["window"]) == (
            300,
            2048,
        )

    def test_editing_one_method_retrains_it_alone_and_keeps_its_old_results(self, manifest, file):
        first = run(manifest, [file, f"{file}[k=1]", "level-only"])
        before = first.scores
        file.write_text(f"# Only a comment.\n{TWO}")
        assert run(manifest, [file]).record.invocations[-1].fits_trained == 0
        file.write_text(TWO.replace("rows.max(", "rows.min("))
        second = run(manifest, [file])
        assert (second.path, second.record.invocations[-1].fits_trained) == (first.path, 2)
        assert set(second.scores.method) == {"peak", "place", "place[k=1]", "level-only"}
        assert set(second.record.parts[0].methods) == set(second.scores.method)
        for query, same in ("method == 'peak'", False), ("method == 'place'", True):
            old, new = (scores.query(query).value for scores in (before, second.scores))
            assert np.array_equal(old, new) == same
        assert jaxfault.load_run(first.path / "earlier" / "1").scores.equals(before)
        assert len(list(first.path.glob("earlier/1/predictions/*"))) == 4

    def test_editing_a_neighbour_retrains_too(self, manifest, file):
        file.write_text(f"import helper\n{TWO}")
        for value in "1", "2":
            file.with_name("helper.py").write_text(f"GAIN = {value}\n")
            assert run(manifest, [file]).record.invocations[-1].fits_trained == 4

    @pytest.mark.parametrize(
        ("old", "new", "words"),
        [
            ("import numpy as np", "import numpy as", "line 2: invalid syntax"),
            ("import numpy as np", "import nunpy", "line 2: ModuleNotFoundError"),
            ("rows.max(axis=1", "rows.max(axis=2", "line 6: AxisError"),
            ("=1, keepdims=True)\n", "=1)\n", r"line 15: embed gave the shape \(\d+,\)"),
            ("    def fit(", f"{BAD_VIEW}    def fit(", "line 14: ZeroDivisionError"),
            ("return training.fitted({})", "return {}", "line 15: AttributeError"),
            ('    decision: str = "knn"\n', "\n", "line 15: Peak must define classify"),
        ],
    )
    def test_a_mistake_is_given_by_file_and_line(self, manifest, file, old, new, words):
        file.write_text(TWO.replace(old, new, 1))
        with pytest.raises(InputError, match=f"two.py, {words}"):
            run(manifest, [file])

    def test_predict_takes_the_method_file_of_a_model(self, manifest, file, tmp_path):
        jaxfault.fit(manifest, methods_in_file(file)[1]).save(model := tmp_path / "place.model")
        words = ["predict", str(model), str(manifest), "--out", str(tmp_path / "said.csv")]
        assert "--method-file" in str(CliRunner().invoke(app, words).exception)
        assert CliRunner().invoke(app, [*words, "--method-file", str(file)]).exit_code == 0
        assert len(read_rows(tmp_path / "said.csv")) == 6

    def test_a_pipeline_is_saved_without_pickle_and_opens_with_its_file(self, manifest, tmp_path):
        model = jaxfault.fit(manifest, f"{EXAMPLES}/forest.py[trees=5]")
        model.save(path := tmp_path / "forest.model")
        with pytest.raises(InputError, match="--method-file"):
            jaxfault.load_model(path)
        moved = shutil.copy(EXAMPLES / "forest.py", tmp_path / "renamed.py")
        opened = jaxfault.load_model(path, methods_in_file(moved))
        verdicts = [jaxfault.predict(each, manifest) for each in (model, opened)]
        assert [v.prediction for v in verdicts[1]] == ["normal", "inner", "outer"] * 2
        assert [v.confidence for v in verdicts[0]] == [v.confidence for v in verdicts[1]]


def test_an_object_that_could_run_code_is_neither_saved_nor_opened(tmp_path):
    from sklearn.preprocessing import FunctionTransformer
    from skops.io import dumps

    from jaxfault.results.objects import as_bytes, from_bytes

    step = FunctionTransformer(shutil.which)
    with pytest.raises(InputError, match=r"cannot be saved.*shutil\.which"):
        as_bytes("step", step)
    with pytest.raises(InputError, match="not known to be safe"):
        from_bytes(tmp_path, np.frombuffer(dumps(step), np.uint8))
