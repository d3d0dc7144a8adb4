"""The `clusterlab` command."""

import atexit
import gc
import importlib
import io
import signal
import sys
from pathlib import Path
from typing import Any

import click

from clusterlab import __version__
from clusterlab.dashboard import process
from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.limits import LOCAL_HOSTS, current_limits, is_personal, listen_on

APP = Path(__file__).resolve().parent.parent / "app.py"
COMMANDS = {
    "inspect": "inspect",
    "run": "run",
    "apply": "apply",
    "methods": "inspect",
    "experiments": "experiments",
}


class Commands(click.Group):
    """Each command is a function in the module that COMMANDS names, imported only when it is used."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        process.limit_threads()
        atexit.register(gc.freeze)  # nothing is gained by a last search for garbage
        gc.set_threshold(100_000)  # by default, a tenth of a short run goes to scanning what imports made
        command: click.Command = getattr(
            importlib.import_module(f"{__name__}.{COMMANDS[cmd_name]}"), cmd_name
        )
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except UserError as error:
            raise click.ClickException(str(error)) from None
        except MemoryError:
            raise click.ClickException(
                "There is not enough memory. Use fewer rows, columns or clusters."
            ) from None
        except BrokenPipeError:
            raise
        except OSError as error:
            raise click.ClickException(f"{error.filename or 'A file'}: {error.strerror or error}.") from None


@click.group(cls=Commands, invoke_without_command=True)
@click.option(
    "--host",
    default="127.0.0.1",
    show_default=True,
    help="The address that the dashboard listens on. One that others can reach brings the hosted limits.",
)
@click.option("--port", type=click.IntRange(1, 65535), help="Its port.  [default: the first free from 8501]")
@click.version_option(__version__)
@click.pass_context
def main(context: click.Context, host: str, port: int | None) -> None:
    """Find the groups in a table. With no command, serve the dashboard."""
    if context.invoked_subcommand is not None:
        # Ended by an exception, a command removes its unfinished files.
        before = signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
        context.call_on_close(lambda: signal.signal(signal.SIGTERM, before))
        if isinstance(sys.stdout, io.TextIOWrapper):  # a console may lack the letters of a column's name
            sys.stdout.reconfigure(errors="backslashreplace")
    else:
        process.configure()
        from streamlit.web.cli import main as streamlit

        listen_on(host)
        # The uploader's own limit is checked in the browser only.
        options = {"address": host, "port": port, "maxUploadSize": current_limits().max_megabytes}
        flags = [f"--server.{name}={value}" for name, value in options.items() if value is not None]
        if is_personal(host):
            flags += [f"--server.allowedHosts={name}" for name in LOCAL_HOSTS]
        sys.exit(streamlit(["run", str(APP), *flags], prog_name="streamlit"))
