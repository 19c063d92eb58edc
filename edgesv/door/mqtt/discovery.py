"""The messages that make the door appear in Home Assistant as one device."""

from importlib.metadata import version

from edgesv.store.config import Config, Mqtt

PREFIX = "homeassistant"
ACCESS_EVENTS = ("granted", "refused", "approval_wanted", "lockout", "remote_unlock", "forced_open", "held_open")
COMMAND_TEMPLATE = '{"action": "{{ value }}", "time": {{ now().timestamp() }} }'


def topic(settings: Mqtt, leaf: str) -> str:
    return f"edgesv/{settings.door_id}/{leaf}"


def discovery_messages(config: Config, settings: Mqtt) -> dict[str, dict[str, object] | None]:
    """By topic. None takes away an entity that this door does not have."""

    def state(template: str, **more: object) -> dict[str, object]:
        return {"state_topic": topic(settings, "state"), "value_template": "{{ " + template + " }}", **more}

    def flag(key: str, **more: object) -> dict[str, object]:
        return state(f"'ON' if value_json.{key} else 'OFF'", **more)

    def event(leaf: str, kinds: tuple[str, ...]) -> dict[str, object]:
        return {"state_topic": topic(settings, leaf), "event_types": list(kinds)}

    commands = {"command_topic": topic(settings, "command"), "command_template": COMMAND_TEMPLATE}
    lock = state("'LOCKED' if value_json.locked else 'UNLOCKED'", **commands)
    health = {"entity_category": "diagnostic"}
    speaking = {
        "state_topic": topic(settings, "heard"),
        "value_template": "{{ value_json.person }}",
        "expire_after": 30,
    }
    entities: dict[tuple[str, str], dict[str, object] | None] = {
        ("lock", "Lock"): lock if config.pins.relay else None,
        ("binary_sensor", "Door"): flag("door_open", device_class="door") if config.pins.door_sensor else None,
        ("event", "Access"): event("access", ACCESS_EVENTS),
        ("event", "Heard"): event("heard", ("heard",)) if settings.publish_heard else None,
        ("sensor", "Speaking"): speaking if settings.publish_heard else None,
        ("binary_sensor", "Microphone"): flag("microphone_problem", device_class="problem", **health),
        ("binary_sensor", "Lockout"): flag("lockout"),
        ("sensor", "Noise"): state(
            "value_json.noise_dbfs", unit_of_measurement="dBFS", state_class="measurement", **health
        ),
    }
    device_id = f"edgesv_{settings.door_id}"
    device = {"identifiers": [device_id], "name": f"edgesv {settings.door_id}", "sw_version": version("edgesv")}
    shared = {"device": device, "availability_topic": topic(settings, "availability")}
    return {
        f"{PREFIX}/{component}/{device_id}_{name.lower()}/config": own
        and {"name": name, "unique_id": f"{device_id}_{name.lower()}", **shared, **own}
        for (component, name), own in entities.items()
    }
