"""Downloads, from a loopback server that stands in for a set's host."""

import hashlib
import json
import os
import shutil
import sys
import threading
import time
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from types import SimpleNamespace
from urllib.parse import unquote

import numpy as np
import pytest
from scipy.io import savemat

from jaxfault.common.errors import InputError
from jaxfault.data.download import get_dataset
from jaxfault.data.public import load_public
from jaxfault.data.spec import DataSpec
from jaxfault.data.store import data_root
from tests.stand_ins import copy_definition

NAMES = [
    "Self-built dataset/Normal_600.mat",
    "SpectraQuest MFS dataset/IR2_600.mat",
    "SpectraQuest MFS dataset/Normal_600.mat",
]
WHOLE = DataSpec(dataset="hit_sm")
PART = DataSpec(dataset="hit_sm", files=["Spectra*"], select=[{"rig": "spectraquest"}])


@pytest.fixture
def host(tmp_path, monkeypatch):
    """The library then knows two sets only, and both come from this server."""
    served, definitions, fetched = tmp_path / "served", tmp_path / "definitions", []

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            if self.command == "GET":
                fetched.append(unquote(self.path[1:]))

    server = HTTPServer(("127.0.0.1", 0), partial(Handler, directory=served))
    sources = [{"type": "http", "base_url": f"http://127.0.0.1:{server.server_port}/"}]
    for name, files in {"hit_sm": NAMES, "paderborn": ["K001.rar"]}.items():
        lock = []
        for level, file in enumerate(files):
            (served / file).parent.mkdir(parents=True, exist_ok=True)
            savemat(served / file, {"x": np.full(64, float(level))}, appendmat=False)
            content = (served / file).read_bytes()
            digest = hashlib.sha256(content).hexdigest()
            lock.append({"name": file, "size": len(content), "sha256": digest})
        folder = copy_definition(name, definitions / name, sources=sources)
        (folder / "files.lock.json").write_text(json.dumps(lock))
    monkeypatch.setattr(sys.modules["bearing_datasets.build"], "DATASETS_DIR", definitions)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("BEARING_DATASETS_ROOT", str(tmp_path / "root"))

    def stop():
        server.shutdown()
        server.server_close()

    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    yield SimpleNamespace(folder=served, fetched=fetched, stop=stop)
    stop()


def levels(spec, root=None, announce=print):
    return [r.signal[0] for r in load_public(spec, root, announce)[1]]


def test_first_use_announces_then_downloads_once(host, capsys):
    said = []
    provenance, _ = load_public(WHOLE, None, lambda text: said.append((text, len(host.fetched))))
    [(text, fetched_before)] = said
    assert "3 files (2.1 kB)" in text
    assert "Licence: unspecified" in text
    assert fetched_before == 0
    assert provenance.kind == "real"
    assert "Wang" in provenance.credit
    output = capsys.readouterr()
    assert not output.out
    assert "download" in output.err
    assert levels(WHOLE, announce=pytest.fail) == [0, 1, 2]
    assert sorted(host.fetched) == NAMES


def test_a_part_is_not_taken_for_the_whole_and_shares_its_files(host):
    assert levels(PART) == [1, 2]
    assert sorted(host.fetched) == NAMES[1:]
    assert levels(WHOLE) == [0, 1, 2]
    assert sorted(host.fetched) == NAMES


def test_the_whole_serves_a_part(host):
    get_dataset("hit_sm", None, None, print)
    assert levels(PART, announce=pytest.fail) == [1, 2]


def test_files_are_recognised_under_any_name_and_in_zips(host, tmp_path):
    mine = tmp_path / "mine"
    (mine / "deep" / "er").mkdir(parents=True)
    shutil.copy(host.folder / NAMES[0], mine / "deep" / "er" / "copy (1).bin")
    with zipfile.ZipFile(mine / "all.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(host.folder / NAMES[1], "a/b.mat")
    (mine / "Normal_600.mat").write_bytes((host.folder / NAMES[2]).read_bytes()[:-1] + b"!")
    before = {path: path.read_bytes() for path in mine.rglob("*.*")}
    get_dataset("hit_sm", None, mine, print)
    assert host.fetched == NAMES[2:]
    assert {path: path.read_bytes() for path in mine.rglob("*.*")} == before
    assert levels(WHOLE) == [0, 1, 2]


def test_offline_it_fails_at_once_and_the_mend_works(host, tmp_path):
    host.stop()
    root = tmp_path / "my data"
    root.mkdir()
    start = time.monotonic()
    with pytest.raises(InputError, match=r"(?s)IR2_600.*data get hit_sm --from DIR --data '"):
        levels(WHOLE, root)
    assert time.monotonic() - start < 5  # the library's retries alone sleep for 6 s
    get_dataset("hit_sm", root, host.folder, print)
    assert levels(WHOLE, root) == [0, 1, 2]


def test_a_changed_download_is_refused(host):
    (host.folder / NAMES[1]).write_bytes((host.folder / NAMES[0]).read_bytes())
    with pytest.raises(InputError, match=r"IR2_600\.mat.*checksum mismatch"):
        levels(WHOLE)


def test_a_missing_unpacker_is_named_before_the_download(host, monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(InputError, match="need bsdtar or unrar"):
        get_dataset("paderborn", None, None, print)
    assert not host.fetched


def test_mistakes_download_nothing(host, tmp_path):
    with pytest.raises(InputError, match="Did you mean 'hit_sm'"):
        levels(DataSpec(dataset="hit-sm"))
    with pytest.raises(InputError, match="does not exist"):
        levels(WHOLE, tmp_path / "typo")
    with pytest.raises(InputError, match=r"not a folder of data sets.*--from DIR"):
        levels(WHOLE, host.folder)
    with pytest.raises(InputError, match="is not a folder"):
        get_dataset("hit_sm", None, tmp_path / "typo", print)
    with pytest.raises(InputError, match="none of the official files"):
        get_dataset("hit_sm", None, tmp_path / "definitions", print)
    with pytest.raises(InputError, match="No file of hit_sm matches 'Spektra"):
        get_dataset("hit_sm", None, None, print, ["Self*", "Spektra*"])
    assert not host.fetched


def test_a_folder_one_level_off_gets_the_right_one(host, tmp_path):
    built = get_dataset("hit_sm", None, None, print)
    for wrong in (built, tmp_path):
        with pytest.raises(InputError, match=r"Did you mean .*root\?"):
            levels(WHOLE, wrong)


def test_reading_a_built_set_writes_nothing(host):
    root = get_dataset("hit_sm", None, None, print).parent
    shutil.rmtree(root / "_raw")
    before = {path: path.stat().st_mtime_ns for path in root.rglob("*")}
    assert levels(WHOLE, root) == [0, 1, 2]
    assert {path: path.stat().st_mtime_ns for path in root.rglob("*")} == before


def test_a_root_that_cannot_be_written_is_named(host, tmp_path):
    (tmp_path / "root").touch()
    with pytest.raises(InputError, match="must be writable"):
        levels(WHOLE)


def test_the_root_is_the_argument_then_the_setting_then_the_users_own(tmp_path, monkeypatch):
    monkeypatch.setenv("BEARING_DATASETS_ROOT", str(tmp_path / "set"))
    assert data_root(tmp_path / "given") == tmp_path / "given"
    assert data_root(None) == tmp_path / "set"
    monkeypatch.delenv("BEARING_DATASETS_ROOT")
    monkeypatch.setenv("APPDATA", os.fspath(tmp_path))  # where the library looks for its settings
    assert data_root(None).parts[-2:] == ("jaxfault", "datasets")
