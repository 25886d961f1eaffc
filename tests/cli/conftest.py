import sys

import pytest

from jaxfault.cli import main


@pytest.fixture
def jaxfault(tmp_path, monkeypatch, capsys, in_process):
    """The command, given in an empty folder. It returns the exit status, results and messages."""
    monkeypatch.chdir(tmp_path)

    def command(*arguments):
        monkeypatch.setattr(sys, "argv", ["jaxfault", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code, *capsys.readouterr()

    return command
