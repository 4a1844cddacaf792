"""The `hsbox` command. A subcommand's module loads only when it is called, which keeps start-up quick."""

import importlib
import os
import sys

import click

from hsbox.cli.simulation import sim_options
from hsbox.errors import explain
from hsbox.station.requests.simulation import Simulation

# Each command has a module in hsbox.cli, a function there, and a summary.
COMMANDS = {
    "demo": ("scan", "demo", "Read EUREKA through 15 pages on the virtual rig."),
    "scan": ("scan", "scan", "Scan a region and extract what is written inside."),
    "extract": ("extract", "extract", "Make the picture from a run or a cube file."),
    "enhance": ("enhance", "enhance", "Sharpen a picture, or split two overlapping layers."),
    "embed": ("embed", "embed", "Split text, a QR code or an image over printable pages."),
    "material": ("material", "material", "Measure or look up how deep the scanner sees."),
    "spot": ("spot", "spot", "Measure the scanner's spot size."),
    "spectrum": ("spectrum", "spectrum", "Read a NIRscan .dat or CSV file."),
    "convert": ("convert", "convert", "Write a cube or run in another format."),
    "mask": ("mask", "mask", "Design, print, focus, calibrate and check a mask."),
    "snap": ("snap", "snap", "Take a 31-band photograph."),
    "reconstruct": ("reconstruct", "reconstruct", "Make a 31-band cube from a frame on disk."),
    "runs": ("runs", "runs", "List, name or delete stored runs."),
    "export": ("export", "export", "Copy runs to a USB stick or a folder."),
    "status": ("control", "status", "Show the devices and the running job."),
    "watch": ("control", "watch", "Follow the running job and answer its questions."),
    "pause": ("control", "pause", "Pause the running job, with the lamp off."),
    "continue": ("control", "continue_", "Continue a paused job."),
    "stop": ("control", "stop", "Stop the running job."),
    "jog": ("motion", "jog", "Move the head, home it, or trace a region."),
    "setup": ("motion", "setup", "Find the plotter's axes and backlash from a printed target."),
    "doctor": ("doctor", "doctor", "Check devices, permissions, models and disk."),
    "serve": ("serve", "serve", "Run the station that owns the hardware."),
    "train": ("train", "train", "Train the models (needs PyTorch)."),
}


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module, function, _ = COMMANDS[cmd_name]
        command: click.Command = getattr(importlib.import_module(f"hsbox.cli.{module}"), function)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, _, summary) in COMMANDS.items()])


@click.group(
    cls=_LazyGroup,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="hsbox")
@sim_options
@click.pass_context
def hsbox(context: click.Context, simulation: Simulation | None) -> None:
    """Read writing hidden in stacks of paper, and take 31-band photographs.

    With no command, this opens the full-screen app; the options below are for that.

    Example: hsbox demo
    """
    if context.invoked_subcommand is not None:
        if simulation is not None:
            raise click.UsageError(f"Put --sim after the command: hsbox {context.invoked_subcommand} --sim")
        return
    if not (sys.stdin.isatty() and sys.stderr.isatty()):
        raise click.UsageError("The full-screen app needs a terminal. Over SSH, use `ssh -t`.")
    from hsbox.tui.app import run

    run(simulation)


def main() -> None:
    """Run the command line, and turn each failure into a short message and its exit code."""
    try:
        hsbox(prog_name="hsbox")
    except Exception as error:
        if os.environ.get("HSBOX_DEBUG"):
            raise
        failure = explain(error)
        click.echo(f"Error: {failure.cause}\n{failure.remedy}", err=True)
        sys.exit(failure.exit_code)
