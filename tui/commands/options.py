"""The options and the services that several commands share."""

from typing import TYPE_CHECKING

import click

from oddly.core.store.paths import AppPaths

if TYPE_CHECKING:
    from oddly.core.services.container import Services


def _store_option(context: click.Context, parameter: click.Parameter, value: object) -> None:
    if value:
        context.find_root().params[str(parameter.name)] = value


def get_option(name: str) -> object:
    """Return the value of one of the options below, wherever on the command line it was given."""
    return click.get_current_context().find_root().params.get(name)


json_option = click.option(
    "--json", is_flag=True, expose_value=False, callback=_store_option, help="Print JSON."
)
null_option = click.option(
    "-0",
    "--null",
    is_flag=True,
    expose_value=False,
    callback=_store_option,
    help="End each path with NUL instead of a newline.",
)
force_option = click.option(
    "--force", is_flag=True, help="Replace the file even if Oddly did not write it."
)
taste_option = click.option(
    "--taste",
    metavar="NAME",
    expose_value=False,
    callback=_store_option,
    help="Use this taste instead of the current one.",
)


def open_services() -> Services:
    """Return the services of this invocation, which are built on the first call."""
    from oddly.core.services.container import Services

    root = click.get_current_context().find_root()
    if root.obj is None:
        taste_name = get_option("taste")
        root.obj = Services(AppPaths.from_environment(), str(taste_name) if taste_name else None)
    services: Services = root.obj
    return services
