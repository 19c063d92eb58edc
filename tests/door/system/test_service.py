import os
import re
import shutil
import socket
import subprocess

import pytest
from helpers import BIN, ROOT, VOICE_ALONE, is_locked, need_program, pulses, run, wait_for, wire


@pytest.fixture(params=["shipped", "installed", "serving"])
def unit(request, home, tmp_path):
    if request.param == "shipped":
        return ROOT / "systemd" / "edgesv.service"
    home.config_file.write_text("mqtt: {host: localhost, password_file: my secret}")
    if os.geteuid() == 0:
        shutil.chown(home.path, "daemon")  # the service runs as the home's owner
    if request.param == "serving":
        run("edgesv", "install-service", "--to", tmp_path / "units", "--upstream", "tcp://[::1]:10300", home=home)
        return tmp_path / "units" / "edgesv-serve.service"
    run("edgesv", "install-service", "--to", tmp_path / "units", home=home)
    assert (
        f"LoadCredential=mqtt-password:{home.path}/my secret"
        in (tmp_path / "units/edgesv.service.d/home.conf").read_text()
    )
    return tmp_path / "units" / "edgesv.service"


def test_systemd_accepts_the_unit_and_finds_it_well_confined(unit):
    analyze = need_program("systemd-analyze")
    verified = subprocess.run([analyze, "verify", unit], capture_output=True, text=True)
    assert (verified.returncode, verified.stderr) == (0, "")
    report = subprocess.check_output([analyze, "security", "--offline=true", unit], text=True)
    assert float(re.search(r"exposure level for \S+ ([\d.]+)", report)[1]) <= 2.0


def test_a_hung_loop_still_relocks_and_stops_feeding_the_watchdog(home, member_file, tmp_path, monkeypatch):
    pins = wire(home, VOICE_ALONE.replace("0.5", "3"))
    command = [BIN / "edgesv", "run", "--input", "-", "--home", home.path]
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(str(tmp_path / "notify"))
        monkeypatch.setenv("NOTIFY_SOCKET", str(tmp_path / "notify"))
        monkeypatch.setenv("JOURNAL_STREAM", "1:1")
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as daemon:
            daemon.stdin.write(member_file.read_bytes()[: 32000 * 7])  # then the read blocks, mid-pulse
            daemon.stdin.flush()
            wait_for(lambda: pulses(pins))
            wait_for(lambda: is_locked(pins))
            systemd.settimeout(2)
            told = []
            with pytest.raises(TimeoutError):
                while len(told) < 20:
                    told.append(systemd.recv(99))
            shown = daemon.communicate()[0]
    assert {b"READY=1", b"WATCHDOG=1"} <= set(told)
    assert b"unlock" in shown
    assert b"ann" not in shown
