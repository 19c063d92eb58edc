"""A connection to an MQTT broker. It runs on paho's thread, and nothing here makes its caller wait."""

import os
import ssl
import sys
import time
from pathlib import Path
from typing import Any

import msgspec
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties

from edgesv.door.mqtt.discovery import topic
from edgesv.door.system.service import PASSWORD_CREDENTIAL
from edgesv.errors import ConfigError
from edgesv.store.config import Mqtt
from edgesv.store.log import ALARMS

KEEPALIVE_S = 15
LARGEST_PACKET_BYTES = 2048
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


class Link:
    """Sessions are clean, and only alarms outlast an outage, so nothing that opens a door can act late."""

    def __init__(self, settings: Mqtt, home_path: Path, role: str) -> None:
        self._settings, self._answered = settings, False
        self.complaints: set[str] = set()  # their texts are few, so a flood of one hides no other
        # With one id, the broker ends the old connection at once, so its will cannot follow the new one's `online`.
        client_id = f"edgesv-{role}-{settings.door_id}"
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
        client.max_queued_messages_set(MOST_WAITING_ALARMS)
        client.reconnect_delay_set(1, 30)
        client.on_connect, client.on_connect_fail = self._answer, self._unreachable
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

    def _answer(self, _client: Client, _userdata: object, _flags: object, reason: Any, _properties: object) -> None:
        self._answered = True
        if reason.is_failure:
            self.complaints.add(f"the MQTT broker refused the connection: {reason}")
        else:
            self._connected()

    def _connected(self) -> None:
        """A link that only publishes has nothing to set up."""

    def publish_event(self, leaf: str, **fields: object) -> None:
        payload = msgspec.json.encode({**fields, "time": time.time()})
        if fields["event_type"] in ALARMS:  # paho keeps it until the broker has taken it
            self._client.publish(topic(self._settings, leaf), payload, qos=1)
        elif self.connected:
            expiry = _properties(PacketTypes.PUBLISH, MessageExpiryInterval=EVENT_EXPIRY_S)
            self._client.publish(topic(self._settings, leaf), payload, properties=expiry)

    def close(self) -> None:
        """paho's thread is not waited for: it may be stuck on a broker that does not answer."""
        self._client.disconnect()
