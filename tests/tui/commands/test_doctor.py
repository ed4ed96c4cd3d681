import json

import pytest
from click.testing import CliRunner

from oddly.core.services import diagnostics
from oddly.core.settings import SettingsError, get_settings_path
from oddly.core.store.log_file import get_log_path
from oddly.tui.cli import oddly as cli
from tests.driving import create_app


def run_doctor(monkeypatch):
    """Return the exit status, and the checks by name."""
    monkeypatch.setattr(diagnostics, "SILENCE_SECONDS", 0)
    result = CliRunner().invoke(cli, ["doctor", "--json"], catch_exceptions=False)
    return result.exit_code, {check["name"]: check for check in json.loads(result.stdout)["checks"]}


def test_doctor_accepts_valid_settings_and_names_the_log_file(home, monkeypatch):
    home.config.mkdir()
    get_settings_path(home).write_text('theme = "nord"\n[keys]\nplayer.next = "f9"')
    _, checks = run_doctor(monkeypatch)
    assert checks["Settings"]["ok"]
    assert str(get_log_path(home)) in checks["Log file"]["detail"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('theme = "oddly-drak"', "did you mean 'oddly-dark'"),
        ('columns = ["titel"]', "did you mean 'title'"),
        ('[colours]\nacent = "red"', "did you mean 'accent'"),
        ('[colours]\naccent = "shiny"', "'colours.accent': 'shiny' is not a colour"),
        ('[keys]\n"player.nxt" = "n"', "did you mean 'player.next'"),
        ('[keys]\nplayer.next = "control-n"', "'keys.player.next': 'control-n' is not a key"),
        ('[keys]\nplayer.pause = "ctrl+q"', "'ctrl+q' always quits"),
        ('[keys]\nplayer.back = ","', "write 'comma'"),
        ('[keys]\nplayer.pause = "ctrl+i"', "reaches Oddly as 'tab'"),
        ('[keys]\nplayer.pause = "shift+1"', "write the character that it types"),
    ],
)
def test_doctor_and_the_player_reject_the_same_settings(home, monkeypatch, text, expected):
    home.config.mkdir()
    get_settings_path(home).write_text(text)
    with pytest.raises(SettingsError) as raised:
        create_app(home)
    status, checks = run_doctor(monkeypatch)
    assert expected in str(raised.value)
    assert (status, checks["Settings"]["ok"]) == (1, False)
    assert checks["Settings"]["detail"] == str(raised.value)
