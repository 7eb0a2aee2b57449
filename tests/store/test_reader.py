import sqlite3
from pathlib import Path, PureWindowsPath

import pytest

from teamgap.store.file import file_uri
from teamgap.store.reader import Store


def test_an_old_sqlite_is_named(cli, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 31, 1))
    done = cli("run", "maze", "-n", 1, "--out", "run")
    assert done.status == 2 and "3.32 or later" in done.err


def test_a_windows_share_gets_an_address_with_no_host():
    assert file_uri(PureWindowsPath("//server/share/run.sqlite")) == "file:////server/share/run.sqlite"


@pytest.mark.parametrize("code", ["SQLITE_IOERR_LOCK", "SQLITE_IOERR_SHMMAP", "SQLITE_PROTOCOL"])
def test_a_disk_with_no_locks_is_not_called_damage(cli, code):
    cli("run", "maze", "-c", "team", "-n", 1, "--out", "run")
    error = sqlite3.OperationalError("disk I/O error")
    error.sqlite_errorname = code
    with Store(Path("run")) as store:
        assert "network disk" in str(store.explained(error))
