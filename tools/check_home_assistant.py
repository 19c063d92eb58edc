"""Check the discovery messages and templates with Home Assistant's own schemas and renderer.

In an environment of its own, with a Python that Home Assistant supports:

    pip install homeassistant . && python tools/check_home_assistant.py

Its mqtt integration imports more packages than that installs; add those that it names.
"""

import asyncio
import tempfile
import time
from importlib import import_module

import msgspec
from homeassistant.const import __version__
from homeassistant.core import HomeAssistant
from homeassistant.helpers.template import Template

from edgesv.door.mqtt.discovery import discovery_messages
from edgesv.door.mqtt.inbox import Inbox
from edgesv.door.system.status import Status
from edgesv.store.config import Config, Mqtt, Pin, Pins

SETTINGS = Mqtt(host="localhost", publish_heard=True)
CONFIG = Config(pins=Pins(relay=Pin(gpio=1, active="high"), door_sensor=Pin(gpio=2, active="high")), mqtt=SETTINGS)
STATUS = Status(True, False, None, None, False, True, True, 2, -55)
STATE = msgspec.json.encode(msgspec.to_builtins(STATUS) | {"person": "李雷"})


async def check(folder: str) -> None:
    hass = HomeAssistant(folder)
    for topic, payload in discovery_messages(CONFIG, SETTINGS).items():
        schema = import_module(f"homeassistant.components.mqtt.{topic.split('/')[1]}").DISCOVERY_SCHEMA
        if dropped := payload.keys() - schema(dict(payload)).keys():
            raise SystemExit(f"{topic}: Home Assistant ignores {dropped}")
        shown = []
        if template := payload.get("value_template"):
            shown.append(Template(template, hass).async_render_with_possible_json_value(STATE.decode()))
        if template := payload.get("command_template"):
            command = Template(template, hass).async_render({"value": "UNLOCK"}, parse_result=False)
            shown.append(Inbox(True, 0).event_of("command", command.encode(), False, time.time()))
        print(f"Home Assistant {__version__} accepts {topic}", *shown)
    await hass.async_stop(force=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(check(scratch))
