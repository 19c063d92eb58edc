"""The two commands. Each subcommand is a module that is imported only when it is called."""

import io
import os
import sys
from collections.abc import Mapping
from importlib import import_module
from typing import NoReturn

import click

from edgesv.cli.output import complain
from edgesv.errors import EdgesvError

DOOR_COMMANDS = {
    "demo": "Enrol and verify bundled synthetic voices",
    "init": "Make a home",
    "score": "Score recordings against everyone enrolled",
    "replay": "Run recordings through the door's verifier",
    "compare": "Say whether one person speaks in two recordings",
    "people": "List who is enrolled",
    "access": "Set a person's hours, days, suspension or aids",
    "why": "Say why a person is refused, and what mends it",
    "rename": "Change a person's name",
    "remove": "Erase a person",
    "run": "Run the door daemon",
    "serve": "Tell a voice assistant who is speaking, over Wyoming",
    "status": "Show the running daemon's health",
    "log": "Show the audit log",
    "clear-lockout": "End a lockout",
    "doctor": "Check the set-up, with a remedy for each finding",
    "meter": "Show the microphone's level and the live score",
    "test-relay": "Pulse the relay once",
    "relock": "Drive the relay to locked",
    "install-service": "Install and start the systemd service",
    "bench": "Check the profile's CPU and memory budget on this device",
    "backup": "Write a whole home to one file",
    "restore": "Make a home from a backup",
}
TRAIN_COMMANDS = {
    "enroll": "Enrol a person, from files or the microphone",
    "words": "Teach a person's digits",
    "passphrase": "Teach a person's passphrase",
    "prompts": "Record the digits that the door speaks",
    "rebuild": "Change a home's models in place",
    "calibrate": "Set the threshold from recordings of other people",
    "noise": "Learn the site's starting noise model",
    "export": "Write the compiled verifier as npz or ONNX",
    "background": "Train a background model",
    "evaluate": "Measure error rates on a corpus",
    "experiments": "Run the papers' experiments",
}


def _report_through_logging(_context: object, _option: object, verbose: bool) -> None:
    """Without it the library is silent here, since the commands print its warnings themselves."""
    import logging

    logger = logging.getLogger("edgesv")
    logger.setLevel("DEBUG" if verbose else "WARNING")
    logger.handlers = [handler := logging.StreamHandler() if verbose else logging.NullHandler()]
    handler.setFormatter(logging.Formatter("%(relativeCreated)7.0f ms %(name)s: %(message)s"))


VERBOSE = click.Option(
    ["--verbose"], is_flag=True, expose_value=False, callback=_report_through_logging, help="Report on standard error."
)


class LazyGroup(click.Group):
    def __init__(self, summaries: Mapping[str, str], summary: str) -> None:
        super().__init__(help=summary, context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
        self._summaries = summaries

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self._summaries)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self._summaries:
            return None
        command: click.Command = import_module(f"edgesv.cli.commands.{cmd_name.replace('-', '_')}").command
        if not any(option.name == "verbose" for option in command.params):
            command.params.append(VERBOSE)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(self._summaries.items()))


def _main(summaries: Mapping[str, str], summary: str) -> NoReturn:
    # The matrices are small: BLAS threads would only spin. This must come before NumPy is imported.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name that the terminal cannot show is no error
    group = click.version_option(package_name="edgesv")(LazyGroup(summaries, summary))
    try:
        sys.exit(group.main(standalone_mode=False))
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(error.exit_code)
    except click.ClickException as error:
        complain(f"{error.format_message()} (see --help)")
        sys.exit(error.exit_code)
    except click.Abort:
        complain("stopped")
        sys.exit(130)
    except (EdgesvError, OSError) as error:
        complain(error)
        sys.exit(1)


def edgesv() -> NoReturn:
    _main(DOOR_COMMANDS, "Verify speakers, and open a door for them. To enrol people, see edgesv-train.")


def edgesv_train() -> NoReturn:
    _main(TRAIN_COMMANDS, "Enrol people, and train, evaluate and export models.")
