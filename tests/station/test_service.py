"""The station as real processes on a real socket."""

import contextlib
import os
import signal
import socket
import stat
import subprocess
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hsbox.config import Home
from hsbox.runs.folder import RunStore
from hsbox.station import service
from hsbox.station.client import Client, _start_station
from hsbox.station.core import Station
from hsbox.station.messages import Look, Start, encode, socket_address
from hsbox.station.requests.simulation import Simulation
from hsbox.station.server import Server, respond
from tests.station import kit
from tests.support import PATIENCE_S, wait_for

SLOW_SCAN = ["scan", "--sim", "--sim-pages", "8", "--profile", "fast", "--sim-speed", "5", "--size"]


def look(home):
    client = Client.connect(Home(home))
    if client is None:
        return None
    with client:
        return client.send(Look())


@pytest.fixture
def scanning(hsbox, home, request):
    """`hsbox scan`, a few points in. It lasts ten seconds more, unless the test asks for another size."""
    arguments = [hsbox.program, *SLOW_SCAN, getattr(request, "param", "20x8")]
    command = subprocess.Popen(arguments, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)

    def under_way():
        assert command.poll() is None, command.stderr.read()
        status = (home / "runs/0001").exists() and look(home)  # an earlier look could send the new station away
        return status and status.job.progress.stage == "Scanning" and status.job.progress.done > 3

    try:
        wait_for(under_way)
        yield command
    finally:
        command.kill()
        command.communicate()
        if status := look(home):
            with contextlib.suppress(ProcessLookupError):
                os.kill(status.pid, signal.SIGKILL)


def test_status_starts_nothing(hsbox, home):
    status = hsbox.json("status")
    assert (status["station_pid"], status["job"]) == (None, None)
    assert not any(home.iterdir())
    assert "No job is running" in hsbox("stop", code=6).stderr


def test_a_starter_gets_a_station_though_a_passing_client_sent_the_first_away(home, monkeypatch):
    passed = []

    def start_and_let_a_client_pass(where):
        exit_code = _start_station(where)
        if not passed:
            passed.append(wait_for(lambda: look(home)).pid)
            wait_for(lambda: exit_code() is not None)
        return exit_code

    monkeypatch.setattr("hsbox.station.client._start_station", start_and_let_a_client_pass)
    with Client.connect_or_start(Home(home)) as client:
        assert client.send(Look()).pid != passed[0]


def test_a_station_that_has_decided_to_leave_answers_nobody(home):
    with Server(Station(Home(home))) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        with Client.connect(Home(home)):
            assert not server.leave_unless_needed()
        wait_for(server.leave_unless_needed)
        assert Client.connect(Home(home)) is None
        server.shutdown()


@pytest.mark.parametrize("scanning", ["78x18"], indirect=True)  # to outlast five commands on any machine
def test_other_clients_steer_the_job_and_cannot_start_a_second(hsbox, home, scanning):
    assert hsbox.json("pause")["job"]["state"] == "paused"
    assert "Scanning" in hsbox(*SLOW_SCAN, "20x8", code=6).stderr
    assert "already serves" in hsbox("serve", code=6).stderr
    assert stat.S_IMODE((home / "station.sock").stat().st_mode) == 0o600
    assert hsbox.json("continue")["job"]["state"] == "running"
    assert "--resume 0001" in hsbox("stop").stdout
    assert scanning.wait() == 130
    wait_for(lambda: look(home) is None)


def test_ctrl_c_stops_cleanly_and_says_how_to_resume(hsbox, scanning):
    scanning.send_signal(signal.SIGINT)
    said = scanning.stderr.read()
    assert scanning.wait() == 130
    assert "hsbox scan --resume 0001" in said
    assert "\r" not in said
    assert hsbox.json("scan", "--resume")["points"] == 160


def test_scan_outlives_its_terminal_and_bad_clients(home, scanning):
    scanning.send_signal(signal.SIGHUP)
    run = RunStore(home / "runs").find("1")
    with socket.socket(socket.AF_UNIX) as rude, socket.socket(socket.AF_UNIX) as deaf:
        for client in (rude, deaf):
            client.connect(str(home / "station.sock"))
        rude.sendall(b"\xff{nonsense\n" + b"half a line")
        deaf.sendall(encode(Look()) * 2000)
        wait_for(lambda: run.state != "running")
    assert (run.state, run.record.results["points"]) == ("complete", 160)


def test_scan_resumes_after_the_station_is_killed(hsbox, home, scanning):
    os.kill(look(home).pid, signal.SIGKILL)
    assert scanning.wait() == 6
    assert hsbox.json("runs")["runs"][0]["state"] == "interrupted"
    result = hsbox.json("scan", "--resume", "1")
    assert (result["points"], result["simulated"]) == (160, True)


def test_service_tells_systemd_and_ends_cleanly_in_a_deep_home(hsbox, tmp_path, monkeypatch):
    home = tmp_path / ("deep" * 30)
    monkeypatch.setenv("HSBOX_HOME", str(home))
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        name = f"hsbox-test-{os.getpid()}"
        systemd.bind("\0" + name)
        systemd.settimeout(PATIENCE_S)
        with subprocess.Popen([hsbox.program, "serve"], env=os.environ | {"NOTIFY_SOCKET": "@" + name}) as station:
            try:
                assert [systemd.recv(64), systemd.recv(64)] == [b"READY=1", b"WATCHDOG=1"]
                assert look(home).pid == station.pid
            finally:
                station.terminate()
    assert station.returncode == 0
    with socket_address(Home(home)) as address:
        assert len(address) < 100


def test_lamp_goes_out_when_a_job_hangs(home, monkeypatch):
    station = Station(Home(home))
    lit = []

    def hang(journal, entry):
        spectrometer = station._virtual.virtual.spectrometer
        lit.append(spectrometer.lamp_lit)
        monkeypatch.setattr(service, "LAMP_STALL_S", 0.0)
        service.supervise(station)
        lit.append(spectrometer.lamp_lit)
        raise OSError("the card is gone")

    monkeypatch.setattr("hsbox.layers.scan.session.write_reading", hang)
    station.obey(Start(kit.SCAN, Simulation(pages=8)))
    wait_for(lambda: not station.busy)
    assert lit == [True, False]


@given(st.binary(max_size=200) | st.text(max_size=80).map(lambda text: b'{"type":"answer","text":' + text.encode()))
def test_any_garbage_earns_a_refusal(tmp_path_factory, line):
    reply = respond(Station(Home(tmp_path_factory.getbasetemp())), line)
    assert reply.failure.exit_code == 2
