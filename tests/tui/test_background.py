"""Disk writes never block the UI thread, and background errors reach the log file."""

import asyncio
import os
import threading
from contextlib import ExitStack

import pytest

from oddly.core.errors import OddlyError
from oddly.core.library.marks import Mark
from oddly.core.services.container import Services
from oddly.core.store.atomic import lock_file
from oddly.core.store.log_file import get_log_path
from oddly.tui.app import OddlyApp
from oddly.tui.background import run_in_background, run_write
from tests.audio_capture import wait_until
from tests.driving import run_app, run_in_terminal

STORE_NAMES = ["marks", "playlists", "folders", "screen", "invitations"]


async def test_keys_respond_while_every_store_is_locked(scanned, home, tmp_path):
    async with run_app(home) as oddly:
        await oddly.wait_for_text("18 tracks")
        with ExitStack() as locks:
            for name in STORE_NAMES:
                locks.enter_context(lock_file(home.data / f"{name}.json"))
            oddly.app.theme = "nord"
            keys = ["l", "l", "f", "j", "f", "k", "f", "3", "N", "a", "enter", "5", "i", "minus"]
            await oddly.pilot.press(*keys)
            await oddly.wait_for_text("vol 95")
            assert not scanned.mark_store.get_track_ids(Mark.FAVOURITE)
        await oddly.wait_for_text("Invitations are off")
        second = oddly.app.main_screen.library.browser.tracks.rows[1]
    assert scanned.mark_store.get_track_ids(Mark.FAVOURITE) == {second.id}
    assert [playlist.name for playlist in scanned.playlists.list_playlists()] == ["a"]
    assert OddlyApp(Services(home)).theme == "nord"


async def test_no_key_writes_a_file_on_the_ui_thread(scanned, home, tmp_path, monkeypatch):
    def record_thread(descriptor):
        threads.append(threading.current_thread())

    threads = []
    (tmp_path / "more").mkdir()
    async with run_app(home) as oddly:
        monkeypatch.setattr(os, "fsync", record_thread)
        for keys, text in [
            (["f", "x", "a", "p", "enter"], "One"),
            (["p", "enter", "2", "w"], "Two"),
            (["slash", "b", "ctrl+s"], "Three"),
            (["enter", "3", "N"], "Four"),
            (["Q"], "beat"),
            ([], "Five"),
            (["w"], "Six"),
            (["d", "u", "g", "j", "l", "J", "d", "E"], tmp_path / "list.m3u8"),
            (["I"], tmp_path / "list.m3u8"),
            (["O"], tmp_path / "more"),
            (["ctrl+o", "end", "enter", "5", "i", "w", "end", "enter"], "party"),
            (["E"], tmp_path / "taste.json"),
        ]:
            await oddly.press(*keys)
            await oddly.submit_prompt(text)
        oddly.app.theme = "nord"
        await oddly.pilot.pause()
    assert len(threads) > 20
    assert threading.current_thread() not in threads


def test_quitting_waits_for_a_blocked_write(scanned, home):
    with run_in_terminal() as player:
        player.wait_for_text("18 tracks")
        with lock_file(home.data / "marks.json"):
            player.send_keys("fq")
            player.wait_for_text("waiting to save")
        assert player.process.wait(20) == 0
    assert len(scanned.mark_store.get_track_ids(Mark.FAVOURITE)) == 18


def test_a_write_that_fails_after_quitting_is_reported(scanned, home):
    with run_in_terminal() as player:
        player.wait_for_text("18 tracks")
        with lock_file(home.data / "marks.json"):
            player.send_keys("fq")
            player.wait_for_text("waiting to save")
            (home.data / "marks.json").write_text('{"format": 99, "tables": {}}')
        wait_until(lambda: b"not saved" in player.output and b"newer Oddly" in player.output)


async def test_errors_are_logged_with_their_tracebacks(scanned, home):
    def fail_write():
        raise OddlyError("the disk is full")

    def fail_optional_read():
        raise KeyError("cover")

    def fail_read():
        raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        async with run_app(home) as oddly:
            run_write(oddly.view, fail_write)
            await oddly.wait_for_text("the disk is full")
            run_in_background(oddly.view, fail_optional_read, print, is_optional=True)
            await oddly.wait_until(lambda: "fail_optional_read" in get_log_path(home).read_text())
            assert oddly.app.return_code is None
            run_in_background(oddly.view, fail_read, print)
            async with asyncio.timeout(20):
                while oddly.app.return_code is None:
                    await asyncio.sleep(0.02)
    text = get_log_path(home).read_text()
    assert "in fail_write" in text and "in fail_read" in text
