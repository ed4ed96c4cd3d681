"""The `oddly` command: finds the command that was asked for, and formats its errors."""

import gc
import importlib
import os
import signal
import sys

import click

from oddly.core.errors import OddlyError, format_error
from oddly.core.text import sanitise_text

# A large library is a great many objects and little garbage.
GC_THRESHOLD_OBJECTS = 200_000

# Kept here so that the help page imports no command.
COMMANDS = {
    "play": "Open the player. This is what `oddly` alone does.",
    "scan": "Add or rescan folders, and analyse what is new.",
    "folders": "List the library's folders, or remove one.",
    "list": "Print tracks.",
    "similar": "Print the tracks that sound most like one.",
    "mix": "Print a mix as the auto-queue would play it.",
    "playlist": "List, edit, import and export playlists.",
    "mark": "Mark tracks as favourites, or for or against auto-play.",
    "rate": "Rate tracks, in half stars.",
    "import": "Import playlists, ratings and play counts from another player.",
    "stats": "Print listening statistics.",
    "duplicates": "List the files that hold one recording.",
    "scrobble": "Send what you play to ListenBrainz or Last.fm.",
    "taste": "Train and inspect your personal metric.",
    "vectors": "Save every track's vector under the current metric.",
    "model": "Install the neural network, or train or evaluate a default model.",
    "daemon": "Run the player without a screen.",
    "ctl": "Control the running player.",
    "doctor": "Check libVLC, the audio device and the stored data.",
}


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = importlib.import_module(f"oddly.tui.commands.{cmd_name}").command
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in COMMANDS and (os.path.exists(args[0]) or os.sep in args[0]):
            args = ["play", *args]
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))


@click.group(
    cls=_LazyGroup,
    invoke_without_command=True,
    subcommand_metavar="[FOLDER|FILE]... | COMMAND [ARGS]...",
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.option("--taste", metavar="NAME", help="Use this taste instead of the current one.")
@click.version_option(package_name="oddly")
@click.pass_context
def oddly(context: click.Context, taste: str | None) -> None:
    """A music player that learns what sounds alike to you.

    With folders, adds them to the library and opens the player. With files, plays them.
    """
    if context.invoked_subcommand != "ctl":  # It logs nothing, and is a tenth faster without this.
        import logging

        logging.basicConfig(format="oddly: %(message)s")
    if context.invoked_subcommand is None:
        from oddly.tui.commands.play import command

        context.invoke(command)


def main() -> None:
    # Oddly's matrices are small: more threads cost more to wake than they save.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(GC_THRESHOLD_OBJECTS)
    for signal_number in signal.SIGTERM, signal.SIGHUP:
        signal.signal(signal_number, signal.default_int_handler)
    try:
        status = oddly.main(prog_name="oddly", standalone_mode=False)
    except click.Abort:
        status = 128 + signal.SIGINT
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        status = error.exit_code
    except click.ClickException as error:
        status = _report_error(error.format_message(), error.exit_code)
    except OddlyError as error:
        status = _report_error(str(error), 1)
        for line in error.details:
            click.echo(f"  {sanitise_text(line)}", err=True)
    except OSError as error:
        status = _report_error(format_error(error), 1)
    except UnicodeEncodeError as error:
        status = _report_error(
            f"a name cannot be written in {error.encoding}: use a UTF-8 locale", 1
        )
    gc.freeze()  # Leaves the library to the system, which frees it far sooner.
    sys.exit(status)


def _report_error(message: str, status: int) -> int:
    click.echo(f"oddly: {sanitise_text(message)}", err=True)
    return status
