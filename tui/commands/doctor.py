"""`oddly doctor`."""

import sys
from functools import partial

import click

from oddly.core.settings import Settings
from oddly.core.store.paths import AppPaths
from oddly.core.text import sanitise_text
from oddly.tui.commands.options import get_option, json_option, open_services
from oddly.tui.commands.output import print_json, print_problems
from oddly.tui.keys.keymap import Keymap
from oddly.tui.themes import build_themes
from oddly.tui.widgets.track_columns import validate_column_names


@click.command()
@json_option
def command() -> None:
    """Check libVLC, the audio device, settings and stored data, and list files with problems."""
    services = open_services()
    checks, problems = services.diagnostics.run_checks(partial(_validate_settings, services.paths))
    if get_option("json"):
        results = [{"name": name, "ok": is_ok, "detail": detail} for name, is_ok, detail in checks]
        files = [{"path": path, "reason": reason} for path, reason in problems.items()]
        print_json({"checks": results, "problems": files})
    else:
        for check in checks:
            verdict = click.style("ok  ", "green") if check.is_ok else click.style("FAIL", "red")
            click.echo(f"{verdict}  {check.name}: {sanitise_text(check.detail)}")
        if problems:
            click.echo("\nFiles that could not be read or analysed:")
            print_problems(problems)
    sys.exit(not all(check.is_ok for check in checks))


def _validate_settings(paths: AppPaths, settings: Settings) -> None:
    """Raise SettingsError for any key, theme, colour or column that the player would reject."""
    Keymap(settings.keys, paths)
    build_themes(settings, paths)
    validate_column_names(settings.columns, paths)
