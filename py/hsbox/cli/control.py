"""Commands that look at the station or steer its job. None of them starts a station."""

import click

from hsbox.cli.common import json_option, show
from hsbox.config import Home
from hsbox.errors import StationError
from hsbox.station.client import Client
from hsbox.station.messages import Command, JobStatus, Look, Pause, Stop


@click.command()
@json_option
def status(as_json: bool) -> None:
    """Show the attached devices and the running job. Opens no device and starts nothing.

    Example: hsbox status --json
    """
    from hsbox.station.inventory import attached_devices

    home = Home.find()
    pid = job = None
    if client := Client.connect(home):
        with client:
            station = client.send(Look())
        pid, job = station.pid, None if station.job is None or station.job.ended else station.job
    devices = attached_devices(home.load_config())
    lines = [f"{device.name.capitalize():<13} {device.detail}" for device in devices]
    lines.append(f"{'Station':<13} {f'process {pid}' if pid else 'not running'}, in {home.root}")
    lines.append(f"{'Job':<13} {job.describe() if job else 'none'}")
    if job is not None and job.question is not None:
        lines.append(f"{'':<13} {job.question.text} Answer with `hsbox watch`.")
    show({"station_pid": pid, "job": job, "devices": devices, "home": home.root}, "\n".join(lines), as_json)


@click.command()
@json_option
def watch(as_json: bool) -> None:
    """Follow the running job and answer its questions. Ctrl-C leaves the job running.

    Example: hsbox watch
    """
    from hsbox.cli.hardware import follow

    with _connect() as client:
        result = follow(client, _running(client, Look()).number)
    show(result, f"Finished: {result['run_dir']}" if "run_dir" in result else "Finished.", as_json)


@click.command()
@json_option
def pause(as_json: bool) -> None:
    """Pause the running job after its current point, with the lamp off.

    Example: hsbox pause
    """
    _steer(Pause(), "pausing", as_json)


@click.command("continue")
@json_option
def continue_(as_json: bool) -> None:
    """Continue a paused job.

    Example: hsbox continue
    """
    _steer(Pause(paused=False), "paused", as_json)


@click.command()
@json_option
def stop(as_json: bool) -> None:
    """Stop the running job, with the head still and the lamp off. A scan can be resumed later.

    Example: hsbox stop
    """
    _steer(Stop(), "stopping", as_json)


def _steer(command: Command, passing_state: str, as_json: bool) -> None:
    """Give a command, and report once it has taken effect."""
    with _connect() as client:
        job = client.job(command)
        job = next(job for job in client.watch(job.number) if job.state != passing_state)
    show({"job": job}, str(job.failure.error()) if job.failure else job.describe(), as_json)


def _running(client: Client, command: Command) -> JobStatus:
    job = client.send(command).job
    if job is None or job.ended:
        raise _no_job()
    return job


def _connect() -> Client:
    if client := Client.connect(Home.find()):
        return client
    raise _no_job()


def _no_job() -> StationError:
    return StationError("No job is running.", "See `hsbox runs` for finished and interrupted ones.")
