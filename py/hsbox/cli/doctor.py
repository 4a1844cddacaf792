"""`hsbox doctor`."""

import platform
import sys
from importlib.metadata import version
from pathlib import Path

import click
import msgspec

from hsbox.cli.common import json_option, notice, show
from hsbox.cli.hardware import run_job
from hsbox.cli.simulation import sim_options
from hsbox.config import Home
from hsbox.errors import DeviceError, HsboxError, InputError, Stopped
from hsbox.station.doctor import Finding, examine
from hsbox.station.requests.doctor import Probe
from hsbox.station.requests.simulation import Simulation


@click.command()
@click.option("--probe", is_flag=True, help="Also talk to each device. Unplug any laser first: it can fire.")
@click.option(
    "--transcript",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Probe, and write the findings and the devices' traffic to this new file, for a bug report.",
)
@sim_options
@json_option
def doctor(probe: bool, transcript: Path | None, simulation: Simulation | None, as_json: bool) -> None:
    """Check devices, permissions, models and disk, and give the fix for each problem.

    Nothing moves and the lamp stays off. The exit code is 3 if there is a problem, and 0 for mere warnings.

    Example: hsbox doctor --transcript report.txt
    """
    if transcript is not None and transcript.exists():
        raise InputError(f"{transcript} exists already.", "Give a new file name.")
    findings, traffic = examine(Home.find()), list[str]()
    if probe or transcript or simulation:
        findings, traffic = _with_probe(findings, simulation)
    text = "\n".join(f"{finding.level:<8} {finding.name:<13} {finding.detail}" for finding in findings)
    if simulation:
        text = f"The devices are simulated.\n{text}"
    if transcript is not None:
        system = f"hsbox {version('hsbox')}, Python {platform.python_version()}, {platform.platform()}"
        transcript.write_text("\n".join([system, text, "", *traffic, ""]), encoding="utf-8")
        notice(f"Wrote {transcript}")
    healthy = all(finding.level != "problem" for finding in findings)
    show({"healthy": healthy, "simulated": simulation is not None, "findings": findings}, text, as_json)
    if not healthy:
        sys.exit(DeviceError.exit_code)


def _with_probe(findings: list[Finding], simulation: Simulation | None) -> tuple[list[Finding], list[str]]:
    """What the devices say replaces what was seen of them, unless they were seen to be absent or out of reach."""
    try:
        result = run_job(Probe(), simulation)
    except Stopped:
        raise
    except HsboxError as error:
        return [*findings, Finding("probe", "problem", str(error))], []
    probed = msgspec.convert(result["findings"], list[Finding])
    answered = {finding.name for finding in probed if finding.level == "ok"}
    explained = {finding.name for finding in findings if finding.level != "ok"} - answered
    probed = [finding for finding in probed if finding.name not in explained]
    names = {finding.name for finding in probed}
    return [finding for finding in findings if finding.name not in names] + probed, result["transcript"]
