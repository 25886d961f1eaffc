"""Each mistake gets one message, before anything is trained or written."""

import numpy as np
import pytest

import jaxfault
from jaxfault.suites.catalog import built_in_suites
from jaxfault.suites.loading import load_suite
from jaxfault.suites.variants import choose, variants
from tests.manifests import read_rows, save_rows, write_manifest

RIG = "[[data]]\nsimulated = { seconds = 0.5 }\n"


def refusal(tmp_path, suite, **more):
    with pytest.raises(jaxfault.InputError) as caught:
        jaxfault.run(suite, out=tmp_path / "run", **more)
    assert not (tmp_path / "run").exists()
    return str(caught.value)


@pytest.mark.parametrize(
    ("suite", "options", "words"),
    [
        ("cwur", {}, "Did you mean 'cwru'?"),
        ("nowhere.toml", {}, "is not a file"),
        ("demo", {"methods": ["mlcae_knn"]}, "Did you mean 'mlcae-knn'?"),
        ("demo", {"methods": ["svm[k=3]"]}, "Unknown key 'k'"),
        ("demo", {"methods": ["mlcae-knn[k]"]}, "Write one as"),
        ("demo", {"methods": ["mlcae-knn[window=1000]"]}, "multiple of 16"),
        ("demo", {"methods": ["pccnn[transfer=head]"]}, "this protocol has none"),
        ("demo", {"methods": ["group-dro"]}, "has one condition alone"),
        ("demo", {"methods": ["absent.py"]}, "no such method file"),
        ("demo", {"seeds": 0}, "seeds must be from 1"),
        ("demo", {"epochs": 0}, "epochs is 0"),
        ("cwru", {"data": "no/such/folder"}, "does not exist"),
    ],
)
def test_a_bad_argument(tmp_path, suite, options, words):
    assert words in refusal(tmp_path, suite, **options)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("seedz = 2\n" + RIG, "Did you mean 'seeds'?"),
        (RIG + "sample_rat = 1", "In data: Unknown key 'sample_rat'. Did you mean 'sample_rate'?"),
        (RIG + '[protocol]\nkind = "open-set"\nbalance = true', "Did you mean 'balanced'?"),
        (RIG + '[protocol]\nkind = "openset"', "Did you mean 'open-set'?"),
        ('methods = "svm"\n' + RIG, "Write ['svm']"),
        ("[data]\nsimulated = {}", "Write [[data]]"),
        (RIG + "[settings.cnn]\nepoch = 1", "Did you mean 'epochs'?"),
        (RIG + "[sweep.mlcae]\nk = [1]", "Did you mean 'mlcae-knn'?"),
        (RIG + '[protocol]\nkind = "unseen-machine"', "splits by machine"),
        ('[[data]]\npreset = "CWRU"', "Did you mean 'cwru'?"),
        ("[[data", "not valid TOML"),
        ("", "give either [[data]] tables or include"),
    ],
)
def test_a_bad_suite_file(tmp_path, text, words):
    (tmp_path / "mine.toml").write_text(text)
    assert words in refusal(tmp_path, tmp_path / "mine.toml")


def test_bad_recordings(tmp_path):
    manifest = write_manifest(tmp_path / "rig")
    assert "lacks bpfi, bpfo" in refusal(tmp_path, manifest, methods=["envelope"])
    file = tmp_path / "rig" / "inner-1750.npy"
    assert "List it in a manifest" in refusal(tmp_path, file)
    good = np.load(file)
    np.save(file, np.where(np.arange(len(good)) == 7, np.nan, good))
    assert "NaN" in refusal(tmp_path, manifest)
    np.save(file, good[:500])
    assert "inner-1750.npy is shorter than one window" in refusal(tmp_path, manifest)
    save_rows(manifest, [row for row in read_rows(manifest) if row["path"] != file.name])
    assert "'inner', which is absent from its source (S1750)" in refusal(tmp_path, manifest)


@pytest.mark.parametrize("name", built_in_suites())
def test_every_built_in_suite_is_valid(name):
    suite = load_suite(name)
    assert all(variants(part, choose(suite, None), {}) for part in suite.parts)


@pytest.mark.parametrize(("name", "mean"), [("cwru", 99.94), ("paderborn", 73.93)])
def test_the_published_figures_average_as_in_the_paper(name, mean):
    figures = load_suite(name).file.published.percent["accuracy"]["mlcae-knn"]
    assert np.mean(list(figures.values())) == pytest.approx(mean, abs=0.005)
