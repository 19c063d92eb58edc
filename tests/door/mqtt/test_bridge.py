"""The installed daemon against a real mosquitto, with TLS and a password. Sound comes down a pipe."""

import json
import select
import shutil
import signal
import socket
import ssl
import struct
import subprocess
import threading
import time
from collections import deque
from contextlib import contextmanager, suppress

import numpy as np
import pytest
from helpers import BIN, SENSOR, VOICE_ALONE, hiss, logged, need_program, pulses, run, scene, wait_for, wire
from paho.mqtt.client import CallbackAPIVersion, Client
from satellite import Recogniser, serving, transcript

from edgesv import Home
from edgesv.door import messages as m
from edgesv.door.mqtt.bridge import Bridge
from edgesv.door.mqtt.inbox import Inbox
from edgesv.errors import ConfigError
from edgesv.evaluate.synthetic import passphrase, spoken_digits

PASSWORD = "pass word ü"
ENDLESS_WAV = (
    b"RIFF\xff\xff\xff\x7fWAVEfmt " + struct.pack("<IHHIIHH", 16, 3, 1, 16000, 64000, 4, 32) + b"data\0\0\0\x7f"
)


class Broker:
    def __init__(self, folder):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.folder, self.seen = folder, []
        certificate = (
            "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1 -keyout key -out ca"
        )
        subprocess.run([need_program("openssl"), *certificate.split()], cwd=folder, check=True, capture_output=True)
        subprocess.run(
            [need_program("mosquitto_passwd"), "-b", "-c", "users", "door", PASSWORD], cwd=folder, check=True
        )
        (folder / "secret").write_text(PASSWORD + "\n")
        lines = ["user root", f"listener {self.port} 127.0.0.1", "certfile ca", "keyfile key", "password_file users"]
        (folder / "conf").write_text("\n".join(lines) + "\n")

    def start(self):
        self.process = subprocess.Popen(
            [need_program("mosquitto"), "-c", "conf"], cwd=self.folder, stderr=subprocess.DEVNULL
        )
        self.seen, self.client, subscribed = [], Client(CallbackAPIVersion.VERSION2), threading.Event()
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.load_verify_locations(self.folder / "ca")
        self.client.tls_set_context(context)
        self.client.username_pw_set("door", PASSWORD)
        self.client.on_connect = lambda client, *_: client.subscribe("#")
        self.client.on_subscribe = lambda *_: subscribed.set()
        self.client.on_message = lambda _c, _u, message: self.seen.append((message.topic, message.payload.decode()))
        self.client.connect_async("127.0.0.1", self.port)
        self.client.loop_start()
        assert subscribed.wait(20)

    def stop(self):
        self.client.disconnect()
        self.process.kill()
        self.process.wait()

    def settings(self, more=""):
        files = f"ca_file: {self.folder}/ca, password_file: {self.folder}/secret"
        return f"mqtt: {{host: 127.0.0.1, port: {self.port}, username: door, {files}, {more}}}\n"

    def on(self, leaf):
        return [payload for topic, payload in self.seen if topic == f"edgesv/door/{leaf}"]

    def events(self, kind, leaf="access"):
        return [event for event in map(json.loads, self.on(leaf)) if event["event_type"] == kind]

    def send(self, leaf, retain=False, **fields):
        self.client.publish(f"edgesv/door/{leaf}", json.dumps(fields), 1, retain).wait_for_publish()

    def wait_for_door(self):
        wait_for(lambda: self.on("availability")[-1:] == ["online"], 40)


@pytest.fixture
def broker(tmp_path):
    broker = Broker(tmp_path)
    broker.start()
    yield broker
    broker.stop()


@contextmanager
def door(home, *options):
    """Yields the daemon, and a queue of what it hears next. It hears hiss meanwhile, at four times real speed."""
    command, waves = [BIN / "edgesv", "run", "--input", "-", "--home", home.path, *options], deque()
    with subprocess.Popen(command, stdin=subprocess.PIPE, bufsize=0) as daemon:

        def feed():
            with suppress(OSError, ValueError):
                daemon.stdin.write(ENDLESS_WAV)
                for count in range(10**5):
                    daemon.stdin.write(np.float32(waves.popleft() if waves else hiss(0.08, seed=count)).tobytes())
                    time.sleep(0.02)

        threading.Thread(target=feed, daemon=True).start()
        try:
            wait_for(lambda: logged(home, "started"))
            yield daemon, waves
        finally:
            daemon.kill()


def test_discovery_events_and_the_last_will(home, broker, member):
    wire(home, VOICE_ALONE + broker.settings())
    with door(home) as (_, waves):
        broker.wait_for_door()
        configs = {
            topic: json.loads(payload) for topic, payload in broker.seen if topic.endswith("/config") and payload
        }
        assert {topic.split("/")[1] for topic in configs} == {"lock", "binary_sensor", "event", "sensor"}
        assert len({str(config["device"]) for config in configs.values()}) == 1
        waves.append(member)
        assert wait_for(lambda: broker.events("granted"))[0]["person"] == "ann"
        wait_for(lambda: [json.loads(state)["locked"] for state in broker.on("state")][-2:] == [False, True])
        broker.client.publish("homeassistant/status", "online")
        wait_for(lambda: len(broker.on("availability")) == 2)
    wait_for(lambda: broker.on("availability")[-1] == "offline")
    assert not broker.on("heard")
    assert PASSWORD not in str(logged(home))


def test_a_recording_is_heard_but_not_granted(home, broker, member):
    home.config_file.write_text(broker.settings("publish_heard: true"))
    with door(home) as (_, waves):
        broker.wait_for_door()
        waves.append(member)
        assert wait_for(lambda: broker.events("heard", "heard"))[0]["person"] == "ann"
    assert not broker.events("granted")


def test_someone_who_cannot_hear_the_digits_reads_them_and_gets_in(talking_home_copy, broker):
    pins = wire(home := talking_home_copy, broker.settings())
    run("edgesv", "access", "ann", "--digits-to-phone", home=home)
    with door(home) as (_, waves):
        broker.wait_for_door()
        waves.append(scene(2, passphrase(), 1))
        (sent,) = wait_for(lambda: broker.events("challenge", "challenge"))
        waves.append(scene(3, spoken_digits([int(word) for word in sent["digits"].split()]), 1))
        assert wait_for(lambda: broker.events("granted"))[0]["person"] == sent["person"] == "ann"
    assert pulses(pins) == 1


def test_a_message_wakes_a_dozing_door(home, broker):
    home.config_file.write_text(broker.settings())
    (bridge := Bridge(config := home.config(), config.mqtt, home.path)).start()
    broker.wait_for_door()
    broker.send("command", action="LOCK", time=time.time())
    assert select.select([bridge.descriptor], [], [], 10)[0]
    assert list(bridge.events()) == [m.RemoteLock()]
    assert not select.select([bridge.descriptor], [], [], 0)[0]
    bridge.close()


def test_a_dry_run_tells_the_broker_nothing(home, broker, member):
    wire(home, VOICE_ALONE + broker.settings())
    with door(home, "--dry-run") as (_, waves):
        waves.append(member)
        wait_for(lambda: logged(home, "unlock"))
    assert broker.seen == []


def test_only_a_fresh_live_command_unlocks_and_a_restart_replays_nothing(home, broker):
    pins = wire(home, "door: {unlock_s: 0.2}\n" + broker.settings("remote_unlock: true"))
    broker.send("command", retain=True, action="UNLOCK", time=time.time() + 2)
    with door(home):
        broker.wait_for_door()
        broker.send("command", retain=True, action="UNLOCK", time=time.time())
        broker.send("command", action="UNLOCK", time=time.time() - 60)
        wait_for(lambda: len(logged(home, "fault")) == 2)
        assert pulses(pins) == 0
        broker.send("command", action="UNLOCK", time=time.time())
        wait_for(lambda: broker.events("remote_unlock"))
        broker.stop()
        broker.start()
        broker.wait_for_door()
        assert pulses(pins) == len(logged(home, "unlock")) == 1
    assert not broker.events("granted")


@pytest.mark.parametrize("trouble", ["down", "frozen", "flooding"])
def test_the_door_works_whatever_the_broker_does(home, broker, member, trouble):
    pins = wire(home, VOICE_ALONE + broker.settings())
    with door(home) as (_, waves):
        broker.wait_for_door()
        if trouble == "flooding":
            for count in range(5000):
                broker.client.publish("edgesv/door/command", "x" * (count % 3000))
        else:
            broker.process.send_signal(signal.SIGKILL if trouble == "down" else signal.SIGSTOP)
        waves.append(member)
        wait_for(lambda: pulses(pins) == 1)
    assert len(logged(home)) < 10


def test_an_approval_for_that_attempt_opens_the_door(home, broker, member):
    pins = wire(home, VOICE_ALONE.replace("}", ", second_factor: approval}") + broker.settings())
    with door(home) as (_, waves):
        broker.wait_for_door()
        waves.append(member)
        (wanted,) = wait_for(lambda: broker.events("approval_wanted"))
        assert pulses(pins) == 0
        broker.send("approve", attempt=wanted["attempt"])
        wait_for(lambda: pulses(pins) == 1)


def test_a_voice_opens_only_while_the_phone_is_home(home, broker, member):
    pins = wire(home, VOICE_ALONE.replace("}", ", second_factor: presence}") + broker.settings())
    with door(home) as (_, waves):
        broker.wait_for_door()
        waves.append(member)
        assert "phone" in wait_for(lambda: broker.events("refused"))[0]["reason"]
        broker.send("presence", person="ann", home=True, time=time.time())
        waves.extend([hiss(0.1)] * 30 + [member])
        wait_for(lambda: pulses(pins) == 1)


def test_the_inbox_refuses_what_is_off_repeated_stale_or_malformed():
    unlock, inbox = b'{"action": "UNLOCK", "time": 1000}', Inbox(remote_unlock=True, started_unix_s=0)
    with pytest.raises(ConfigError, match="is off"):
        Inbox(remote_unlock=False, started_unix_s=0).event_of("command", unlock, False, 1000)
    assert inbox.event_of("command", unlock, False, 1000) == m.RemoteUnlock()
    old = b'{"person": "ann", "home": true, "time": 1}'
    for leaf, payload in (("command", unlock), ("command", b"UNLOCK"), ("presence", old), ("approve", b"\xff")):
        with pytest.raises(ConfigError, match="ignored"):
            inbox.event_of(leaf, payload, False, 1001)


def test_an_alarm_outlasts_a_flood_and_an_outage(home, broker):
    pins = wire(home, broker.settings())
    with door(home) as (daemon, _):
        broker.wait_for_door()
        for count in range(70):
            broker.client.publish(
                "edgesv/door/presence", json.dumps({"person": f"\n{count}\0", "home": True, "time": 0})
            )
        wait_for(lambda: logged(home, "fault"))
        broker.stop()
        pins.drive(SENSOR, True)
        wait_for(lambda: logged(home, "forced_open"))
        daemon.send_signal(signal.SIGSTOP)  # until the test's own client is listening again
        broker.start()
        daemon.send_signal(signal.SIGCONT)
        wait_for(lambda: broker.events("forced_open"), 40)
    assert len(logged(home, "fault")) < 4


def test_an_old_connection_cannot_mark_a_new_one_offline(home, broker):
    wire(home, broker.settings())
    other = Home(shutil.copytree(home.path, home.path.with_name("rebooted")))
    other.config_file.write_text(broker.settings())
    with door(home) as (old, _):
        broker.wait_for_door()
        old.send_signal(signal.SIGSTOP)
        with door(other):
            wait_for(lambda: broker.on("availability").count("online") == 2)
            old.kill()
            old.wait()
            broker.send("marker")
            wait_for(lambda: broker.on("marker"))
            assert broker.on("availability")[-1] == "online"


@pytest.mark.parametrize(
    ("setting", "cause"), [("", "certificate verify failed"), ("tls: false", "check that `tls` suits the `port`")]
)
def test_a_failed_connection_is_logged_with_its_cause(home, broker, setting, cause):
    wire(home, f"mqtt: {{host: 127.0.0.1, port: {broker.port}, {setting}}}")
    with door(home):
        assert cause in wait_for(lambda: logged(home, "fault"))[0].reason


def test_a_home_made_authority_needs_no_key_usage(home, broker):
    broker.stop()
    for command in (
        "req -x509 -newkey rsa:2048 -nodes -subj /CN=authority -keyout ca.key -out ca",
        "req -x509 -key key -subj /CN=broker -addext subjectAltName=IP:127.0.0.1 -CA ca -CAkey ca.key -out signed",
    ):
        subprocess.run(["openssl", *command.split()], cwd=broker.folder, check=True, capture_output=True)
    (broker.folder / "conf").write_text((broker.folder / "conf").read_text().replace("certfile ca", "certfile signed"))
    broker.start()
    wire(home, broker.settings())
    with door(home):
        broker.wait_for_door()


def test_a_satellites_speaker_is_published_beside_a_running_door(home, broker, member):
    wire(home, broker.settings())
    with door(home), serving(home, (ears := Recogniser()).uri) as uri:
        broker.wait_for_door()
        wait_for(lambda: transcript(uri, member) and broker.events("heard", "heard"))
        assert (broker.events("heard", "heard")[0]["person"], broker.on("availability")) == ("ann", ["online"])
    ears.stop()
    assert not logged(home, "unlock")
