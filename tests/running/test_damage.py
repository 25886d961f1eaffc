"""A user's own files, files that were cut short, a full disk, and signals."""

import errno
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

import jaxfault
from jaxfault import InputError
from jaxfault.common.atomic import replacing
from tests.manifests import write_manifest

pytestmark = pytest.mark.usefixtures("in_process")
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and limits")


def cut(file):
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])


@pytest.fixture(scope="module")
def manifest(tmp_path_factory):
    return write_manifest(tmp_path_factory.mktemp("rig"))


def run(manifest, out, **more):
    return jaxfault.run(
        manifest, out=out, **{"methods": ["level-only"], "seeds": 1, "page": False} | more
    )


@pytest.fixture(scope="module")
def original(manifest, tmp_path_factory, in_process):
    return run(manifest, tmp_path_factory.mktemp("original"), page=True)


@pytest.fixture
def folder(original, tmp_path):
    return Path(shutil.copytree(original.path, tmp_path / "run"))


def test_overwrite_removes_the_old_run_and_none_of_a_users_files(manifest, folder):
    old = [*folder.glob("figures/*.pdf"), *folder.glob("predictions/*")]
    own = ["figures/thesis.pdf", "figures/old/a.png", "predictions/mine.parquet", "fits/notes.json"]
    for name in (own := [*own, "slurm/job.sh", "figures/.2024.notes"]):
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text("mine")
    result = run(manifest, folder, methods=["spectrum-knn"], overwrite=True)
    assert set(result.scores.method) == {"spectrum-knn"}
    assert {(folder / name).read_text() for name in own} == {"mine"}
    assert {file.suffix for file in old} == {".pdf", ".parquet"}
    assert not any(file.exists() for file in old)
    assert len(result.artifacts("predictions")) == 2


@pytest.mark.parametrize("pattern", ["fits/[0-9a-f]*.json", "predictions/*", "embeddings/*"])
def test_a_fit_with_a_cut_file_is_made_again(manifest, original, folder, pattern):
    cut(min(folder.glob(pattern)))
    again = run(manifest, folder)
    assert again.record.invocations[-1].fits_trained == 1
    assert again.scores.equals(original.scores)
    assert len(again.artifacts("predictions") + again.artifacts("embeddings")) == 4


@pytest.mark.parametrize("pattern", ["report.html", "figures/*.pdf"])
def test_a_cut_page_or_figure_has_the_page_drawn_again(manifest, folder, pattern):
    cut(file := min(folder.glob(pattern)))
    run(manifest, folder)
    assert not file.exists()
    assert not (folder / "report.html").exists()


@pytest.mark.parametrize("name", ["predictions", "embeddings", "examples.parquet"])
def test_a_cut_file_that_a_figure_needs_is_named(folder, name):
    cut(file := jaxfault.load_run(folder).artifacts(name)[0])
    with pytest.raises(InputError, match=f"damaged .*{file.name}"):
        jaxfault.load_run(folder).artifacts(name)


@pytest.mark.parametrize("name", ["fits/identity.json", "run.json"])
def test_a_cut_record_of_the_run_is_named_and_can_be_overwritten(manifest, original, folder, name):
    cut(folder / name)
    with pytest.raises(InputError, match=f"{name} is damaged"):
        run(manifest, folder)
    assert run(manifest, folder, overwrite=True).scores.equals(original.scores)


def test_scores_that_are_cut_anywhere_are_not_reported(folder):
    whole = (folder / "scores.csv").read_bytes()
    line_ends = [place + 1 for place, byte in enumerate(whole[:-1]) if byte == ord("\n")]
    for size in [0, *line_ends, len(whole) - 2]:
        (folder / "scores.csv").write_bytes(whole[:size])
        with pytest.raises(InputError, match=r"damaged scores\.csv"):
            jaxfault.render_report(folder)


def test_cut_scores_of_the_first_release_are_noticed_too(tmp_path):
    old = shutil.copytree(Path(__file__).parents[1] / "fixtures" / "format-1-run", tmp_path / "old")
    lines = (old / "scores.csv").read_text().splitlines(keepends=True)
    (old / "scores.csv").write_text("".join(lines[: len(lines) // 2]))
    with pytest.raises(InputError, match=r"damaged scores\.csv"):
        jaxfault.render_report(old)


def test_a_cut_cache_entry_is_rebuilt_and_an_unwritable_cache_done_without(tmp_path):
    script = """
import os, pathlib, sys, jax, jaxfault
from jax.experimental.compilation_cache import compilation_cache

def compile_anew():
    jax.clear_caches()
    compilation_cache.reset_cache()
    with jaxfault.Compute().activated():
        assert jax.jit(lambda x: x + 1)(1) == 2

compile_anew()
entries = {file: file.stat().st_size for file in pathlib.Path(sys.argv[1]).iterdir()}
for file in entries:
    os.truncate(file, 50)
compile_anew()
assert all(file.stat().st_size > size / 2 > 50 for file, size in entries.items())
jax.config.update("jax_compilation_cache_dir", str(min(entries) / "below a file"))
compile_anew()
"""
    variables = os.environ | {"JAX_COMPILATION_CACHE_DIR": str(tmp_path)}
    ended = subprocess.run(
        [sys.executable, "-c", script, tmp_path], env=variables, capture_output=True
    )
    assert (ended.returncode, ended.stderr) == (0, b"")


def test_a_full_disk_names_the_file_and_spoils_nothing(tmp_path):
    (path := tmp_path / "scores.csv").write_text("whole")
    with pytest.raises(OSError, match="No space") as caught, replacing(path):
        raise OSError(errno.ENOSPC, "as write reports it, with no name")
    assert (caught.value.filename, path.read_text()) == (str(path), "whole")


def command(*arguments):
    return [sys.executable, "-m", "jaxfault", *map(str, arguments)]


@posix_only
def test_the_command_names_a_table_that_does_not_fit(manifest, tmp_path):
    cramped = ["sh", "-c", 'ulimit -f 8; exec "$@"', "sh"]
    arguments = command("run", manifest, "--methods", "spectrum-knn", "--out", tmp_path)
    ended = subprocess.run([*cramped, *arguments], capture_output=True, text=True)
    assert ended.returncode == 2
    assert ended.stderr.splitlines()[-1].startswith(f"Error: {tmp_path / '.scratch'}")


@posix_only
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_while_workers_start_leaves_no_traceback_and_no_folder(manifest, tmp_path, number):
    if signal.getsignal(number) == signal.SIG_IGN:
        pytest.skip("a shell's background job ignores Ctrl-C, and so do its children")
    (scratch := tmp_path / "tmp").mkdir()
    with subprocess.Popen(
        command("fit", manifest, "--device", "cpu", "--out", tmp_path / "a.model"),
        env=os.environ | {"TMPDIR": str(scratch)},
        stderr=subprocess.PIPE,
        start_new_session=True,
    ) as process:
        owner = psutil.Process(process.pid)
        while not any("--pipe" in child.cmdline() for child in owner.children()):
            assert process.poll() is None
            time.sleep(0.01)
        assert list(scratch.glob("jaxfault-*"))
        time.sleep(0.05)
        os.killpg(process.pid, number)  # as a terminal does, to the workers too
        messages = process.communicate(timeout=60)[1].decode()
    assert (process.returncode, list(scratch.iterdir())) == (128 + number, [])
    assert "Traceback" not in messages
    assert "Warning" not in messages
