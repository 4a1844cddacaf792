import os
from types import SimpleNamespace

import pytest

from hsbox.config import Home
from hsbox.station import doctor


def levels(findings, name):
    return [(finding.level, finding.detail) for finding in findings if finding.name == name]


def test_probing_the_virtual_rig_records_both_devices(hsbox, tmp_path):
    report = tmp_path / "report.txt"
    result = hsbox.json("doctor", "--sim", "--transcript", report)
    found = {finding["name"]: finding for finding in result["findings"]}
    assert result["simulated"]
    assert [found[name]["level"] for name in ("plotter", "spectrometer", "camera", "model")] == ["ok"] * 4
    plotter, _, spectrometer = report.read_text().partition("# spectrometer")
    assert '< "$130=200.000\\r\\n"' in plotter
    assert "G53" not in plotter
    assert " > " in spectrometer
    assert "exists" in hsbox("doctor", "--transcript", report, code=2).stderr


def test_each_problem_comes_with_its_fix(home, tmp_path, monkeypatch):
    port = tmp_path / "ttyUSB0"
    port.touch()
    Home(home).update_config({"plotter": {"port": str(port)}, "button": {"pin": 27}})
    (tmp_path / "broken.onnx").write_bytes(b"cut short")
    (tmp_path / "7").mkdir()
    (tmp_path / "7/comm").write_text("ModemManager\n")
    (tmp_path / "vcgencmd").write_text("#!/bin/sh\necho throttled=0x50000\n")
    (tmp_path / "vcgencmd").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(doctor, "SHIPPED_MODELS", tmp_path)
    monkeypatch.setattr(doctor, "PROC", tmp_path)
    monkeypatch.setattr(doctor.shutil, "disk_usage", lambda _: SimpleNamespace(free=10**7))
    monkeypatch.setattr(os, "access", lambda path, _: path != port)
    findings = doctor.examine(Home(home))
    fixes = {
        "plotter": ("problem", "adduser $USER dialout"),
        "button": ("problem", "button.led_pin"),
        "model": ("problem", "reinstall"),
        "disk": ("problem", "Export old runs"),
        "power": ("problem", "official supply"),
        "serial port": ("warning", "apt remove modemmanager"),
        "usb stick": ("warning", "apt install udisks2"),
    }
    for name, (level, fix) in fixes.items():
        ((found_level, detail),) = levels(findings, name)
        assert (found_level, fix in detail) == (level, True), detail


def test_with_the_service_installed_it_is_the_service_that_needs_access(home, tmp_path, monkeypatch):
    (tmp_path / "ttyUSB0").touch(0o600)
    Home(home).update_config({"plotter": {"port": str(tmp_path / "ttyUSB0")}})
    monkeypatch.setattr(doctor, "SERVICE_HOME", home)
    monkeypatch.setattr(doctor, "SHIPPED_MODELS", home)
    findings = doctor.examine(Home(home))
    assert "closed to the group dialout" in levels(findings, "plotter")[0][1]
    assert "systemctl start hsbox" in levels(findings, "station")[0][1]


@pytest.mark.parametrize("text", ["[plotter]\nspeed = 3", "port = "])
def test_a_bad_config_hides_no_other_check(home, monkeypatch, text):
    monkeypatch.setattr(doctor, "SHIPPED_MODELS", home)
    Home(home).config_file.write_text(text)
    findings = doctor.examine(Home(home))
    assert levels(findings, "config")[0][0] == "problem"
    assert {"disk", "plotter", "spectrometer", "camera", "models"} < {finding.name for finding in findings}
