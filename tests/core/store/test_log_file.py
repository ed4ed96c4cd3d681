import logging
import shutil
import stat
import threading

import pytest

from oddly.core.store import log_file
from oddly.core.store.log_file import get_log_path, log_to_file

log = logging.getLogger("oddly.test")


def raise_error():
    raise ZeroDivisionError("bad \x1b[2J caf\udce9")


def test_the_tracebacks_of_threads_and_of_the_block_are_logged_as_plain_text(home):
    with pytest.raises(ZeroDivisionError), log_to_file(home):
        thread = threading.Thread(target=raise_error, name="decoder")
        thread.start()
        thread.join()
        raise_error()
    text = get_log_path(home).read_text()
    assert "thread 'decoder' crashed" in text
    assert text.count(", in raise_error\n    raise ZeroDivisionError") == 2
    assert "\x1b" not in text


def test_the_log_rotates_and_every_file_is_private(home, monkeypatch):
    monkeypatch.setattr(log_file, "MAX_LOG_BYTES", 500)
    with log_to_file(home):
        assert not get_log_path(home).exists()
        for index in range(100):
            log.info("record %d", index)
    log.warning("after the block")
    statuses = [path.stat() for path in home.cache.iterdir()]
    assert len(statuses) == 1 + log_file.BACKUP_COUNT
    assert all(status.st_size <= 500 for status in statuses)
    assert {stat.S_IMODE(status.st_mode) for status in statuses} == {0o600}
    assert get_log_path(home).read_text().endswith("record 99\n")


def test_an_unwritable_log_is_skipped_silently_until_it_is_writable_again(home, capsys):
    get_log_path(home).mkdir(parents=True)
    with log_to_file(home):
        log.info("dropped")
        shutil.rmtree(home.cache)
        log.info("written")
    assert get_log_path(home).read_text().endswith("written\n")
    assert capsys.readouterr().err == ""
