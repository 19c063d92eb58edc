"""The link to an MQTT broker. It runs on paho's thread, and nothing here makes the door wait."""

import os
import ssl
import sys
import time
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.subscribeoptions import SubscribeOptions

from edgesv.door import messages as m
from edgesv.door.mqtt.discovery import ACCESS_EVENTS, PREFIX, discovery_messages, topic
from edgesv.door.mqtt.inbox import COMMAND_AGE_S, LEAVES, Inbox
from edgesv.door.system.service import PASSWORD_CREDENTIAL
from edgesv.door.system.status import Status
from edgesv.errors import ConfigError
from edgesv.store.config import Config, Mqtt
from edgesv.store.log import ALARMS, Entry

KEEPALIVE_S = 15
LARGEST_PACKET_BYTES = 2048
MOST_MESSAGES_PER_S = 100
ANNOUNCE_EVERY_S = 2.0
EVENT_EXPIRY_S = 5
MOST_WAITING_ALARMS = 1000


def _password(settings: Mqtt, home_path: Path) -> str | None:
    if not settings.password_file:
        return None
    credentials = os.environ.get("CREDENTIALS_DIRECTORY")
    path = (
        Path(credentials, PASSWORD_CREDENTIAL) if credentials else home_path / Path(settings.password_file).expanduser()
    )
    try:
        return path.read_text("utf-8-sig").rstrip("\r\n")
    except (OSError, UnicodeError) as error:
        raise ConfigError(f"`mqtt.password_file`: {path} cannot be read as text ({type(error).__name__})") from None


def _properties(packet: int, **values: int) -> Properties:
    properties = Properties(packet)  # type: ignore[no-untyped-call]
    for name, value in values.items():
        setattr(properties, name, value)
    return properties


class Bridge:
    """Sessions are clean, and only alarms outlast an outage, so nothing that opens a door can act late."""

    def __init__(self, config: Config, settings: Mqtt, home_path: Path) -> None:
        self._settings, self._discovery = settings, discovery_messages(config, settings)
        self._inbox = Inbox(settings.remote_unlock, time.time())
        self._received: deque[tuple[m.Event, float]] = deque(maxlen=1000)
        self.complaints: set[str] = set()  # their texts are few, so a flood of one hides no other
        self._answered = False
        self._state: bytes | None = None
        self._announce_wanted, self._announced_s = False, 0.0
        # With one id, the broker ends the old connection at once, so its will cannot follow the new one's `online`.
        client_id = f"edgesv-{settings.door_id}"
        self._client = client = Client(CallbackAPIVersion.VERSION2, client_id, protocol=MQTTProtocolVersion.MQTTv5)
        if settings.tls:
            try:
                ca_file = settings.ca_file and home_path / Path(settings.ca_file).expanduser()
                context = ssl.create_default_context(cafile=ca_file)
                if ca_file:  # Python 3.13 would refuse a home-made CA for lacking a key usage
                    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
                client.tls_set_context(context)
            except OSError as error:
                raise ConfigError(f"`mqtt.ca_file`: {settings.ca_file}: {error}") from error
        client.username_pw_set(settings.username, _password(settings, home_path))
        client.will_set(topic(settings, "availability"), "offline", retain=True)
        client.max_queued_messages_set(MOST_WAITING_ALARMS)
        client.reconnect_delay_set(1, 30)
        client.on_connect, client.on_message, client.on_connect_fail = self._connected, self._message, self._unreachable
        client.on_disconnect = self._disconnected

    def start(self) -> None:
        limits = _properties(PacketTypes.CONNECT, MaximumPacketSize=LARGEST_PACKET_BYTES)
        self._client.connect_async(
            self._settings.host, self._settings.port, KEEPALIVE_S, clean_start=True, properties=limits
        )
        self._client.loop_start()

    @property
    def connected(self) -> bool:
        return self._client.is_connected()

    def _unreachable(self, *_: object) -> None:
        """paho passes no cause, but calls this while it handles the error."""
        self.complaints.add(
            f"cannot reach the MQTT broker ({sys.exception()}); check `host`, `port`, `tls` and `ca_file`"
        )

    def _disconnected(self, *_: object) -> None:
        if not self._answered:
            self.complaints.add("the MQTT broker hung up without answering; check that `tls` suits the `port`")
        self._answered = False

    def _connected(self, client: Client, _userdata: object, _flags: object, reason: Any, _properties: object) -> None:
        self._answered = True
        if reason.is_failure:
            self.complaints.add(f"the MQTT broker refused the connection: {reason}")
            return
        # Without this option, a message published as retained would arrive looking fresh.
        options = SubscribeOptions(qos=0, retainAsPublished=True)
        topics = [topic(self._settings, leaf) for leaf in LEAVES] + [f"{PREFIX}/status"]
        client.subscribe([(name, options) for name in topics])
        self._announce()

    def _announce(self) -> None:
        self._announce_wanted, self._announced_s = False, time.monotonic()
        for name, payload in self._discovery.items():
            self._client.publish(name, msgspec.json.encode(payload) if payload else b"", retain=True)
        if self._state:
            self._client.publish(topic(self._settings, "state"), self._state, retain=True)
        self._client.publish(topic(self._settings, "availability"), "online", retain=True)

    def _message(self, _client: Client, _userdata: object, message: MQTTMessage) -> None:
        leaf = message.topic.rsplit("/", 1)[-1]
        if leaf == "status":
            self._announce_wanted |= message.payload == b"online"
        else:
            try:
                event = self._inbox.event_of(leaf, bytes(message.payload), message.retain, time.time())
                self._received.append((event, time.monotonic()))
            except ConfigError as error:
                self.complaints.add(str(error))
        time.sleep(1 / MOST_MESSAGES_PER_S)  # a flood then waits in the broker, and takes no CPU from listening

    def events(self) -> Iterator[m.Event]:
        if self._announce_wanted and time.monotonic() - self._announced_s > ANNOUNCE_EVERY_S:
            self._announce()
        for _ in range(len(self._received)):
            event, received_s = self._received.popleft()
            if isinstance(event, m.PresenceReported) or time.monotonic() - received_s < COMMAND_AGE_S:
                yield event

    def _event(self, leaf: str, **fields: object) -> None:
        payload = msgspec.json.encode({**fields, "time": time.time()})
        if fields["event_type"] in ALARMS:  # paho keeps it until the broker has taken it
            self._client.publish(topic(self._settings, leaf), payload, qos=1)
        elif self.connected:
            expiry = _properties(PacketTypes.PUBLISH, MessageExpiryInterval=EVENT_EXPIRY_S)
            self._client.publish(topic(self._settings, leaf), payload, properties=expiry)

    def publish_entry(self, entry: Entry) -> None:
        kind = entry.event if entry.event != "unlock" else "granted" if entry.person else "remote_unlock"
        if kind in ACCESS_EVENTS:
            person = entry.person if entry.outcome == "accept" else None
            self._event("access", event_type=kind, person=person, reason=entry.reason, attempt=entry.attempt)

    def publish_heard(self, name: str) -> None:
        if self._settings.publish_heard:
            self._event("heard", event_type="heard", person=name)

    def publish_status(self, status: Status) -> None:
        self._state = msgspec.json.encode(status)
        if self.connected:
            self._client.publish(topic(self._settings, "state"), self._state, retain=True)

    def close(self) -> None:
        """paho's thread is not waited for: it may be stuck on a broker that does not answer."""
        if self.connected:
            self._client.publish(topic(self._settings, "availability"), "offline", retain=True)
        self._client.disconnect()
