"""The door's entities, events and commands over MQTT."""

import socket
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec
from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.subscribeoptions import SubscribeOptions

from edgesv.door import messages as m
from edgesv.door.mqtt.discovery import ACCESS_EVENTS, PREFIX, discovery_messages, topic
from edgesv.door.mqtt.inbox import COMMAND_AGE_S, LEAVES, Inbox
from edgesv.door.mqtt.link import Link
from edgesv.door.system.status import Status
from edgesv.errors import ConfigError
from edgesv.store.config import Config, Mqtt
from edgesv.store.log import Entry

MOST_MESSAGES_PER_S = 100
ANNOUNCE_EVERY_S = 2.0


class Bridge(Link):
    def __init__(self, config: Config, settings: Mqtt, home_path: Path) -> None:
        super().__init__(settings, home_path, "door")
        self._discovery = discovery_messages(config, settings)
        self._inbox = Inbox(settings.remote_unlock, time.time())
        self._received: deque[tuple[m.Event, float]] = deque(maxlen=1000)
        self._woken, self._waker = socket.socketpair()
        self.descriptor = self._woken.fileno()  # ready when a message has come
        self._state: bytes | None = None
        self._announce_wanted, self._announced_s = False, 0.0
        self._client.will_set(topic(settings, "availability"), "offline", retain=True)
        self._client.on_message = self._message

    def _connected(self) -> None:
        # Without this option, a message published as retained would arrive looking fresh.
        options = SubscribeOptions(qos=0, retainAsPublished=True)
        topics = [topic(self._settings, leaf) for leaf in LEAVES] + [f"{PREFIX}/status"]
        self._client.subscribe([(name, options) for name in topics])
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
        with suppress(OSError):  # it is full, or closed
            self._waker.send(b"!", socket.MSG_DONTWAIT)
        time.sleep(1 / MOST_MESSAGES_PER_S)  # a flood then waits in the broker, and takes no CPU from listening

    def events(self) -> Iterator[m.Event]:
        with suppress(BlockingIOError):
            self._woken.recv(4096, socket.MSG_DONTWAIT)
        if self._announce_wanted and time.monotonic() - self._announced_s > ANNOUNCE_EVERY_S:
            self._announce()
        for _ in range(len(self._received)):
            event, received_s = self._received.popleft()
            if isinstance(event, m.PresenceReported) or time.monotonic() - received_s < COMMAND_AGE_S:
                yield event

    def publish_entry(self, entry: Entry) -> None:
        kind = entry.event if entry.event != "unlock" else "granted" if entry.person else "remote_unlock"
        if kind in ACCESS_EVENTS:
            person = entry.person if entry.outcome == "accept" else None
            self.publish_event("access", event_type=kind, person=person, reason=entry.reason, attempt=entry.attempt)

    def publish_heard(self, name: str) -> None:
        if self._settings.publish_heard:
            self.publish_event("heard", event_type="heard", person=name)

    def publish_digits(self, name: str, digits: Sequence[int]) -> None:
        self.publish_event("challenge", event_type="challenge", person=name, digits=" ".join(map(str, digits)))

    def publish_status(self, status: Status) -> None:
        self._state = msgspec.json.encode(status)
        if self.connected:
            self._client.publish(topic(self._settings, "state"), self._state, retain=True)

    def close(self) -> None:
        if self.connected:
            self._client.publish(topic(self._settings, "availability"), "offline", retain=True)
        super().close()
        self._waker.close()
        self._woken.close()
