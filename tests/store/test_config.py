import pytest

from edgesv.errors import ConfigError
from edgesv.store.config import Config, load_config
from edgesv.store.creation import shipped_background, with_false_accept_percent
from edgesv.store.profile import load_profile, shipped_profiles
from edgesv.store.shipped import DATA

TEMPLATE = (DATA / "config.yaml").read_text()


def loaded(tmp_path, text, encoding="utf-8"):
    (tmp_path / "config.yaml").write_bytes(text.encode(encoding))
    return load_config(tmp_path / "config.yaml")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_the_written_file_holds_the_defaults_however_it_is_saved(tmp_path, encoding, newline):
    assert loaded(tmp_path, TEMPLATE.replace("\n", newline), encoding) == Config()


def test_every_commented_setting_works_when_uncommented(tmp_path):
    config = loaded(tmp_path, TEMPLATE.split("\n", 1)[1].replace("\n  # ", "\n  ").replace("\n# ", "\n"))
    assert (config.pins.relay.gpio, config.mqtt.tls, config.time.zone) == (17, False, "Europe/Paris")


def test_values_mean_what_a_person_typed(tmp_path):
    config = loaded(tmp_path, "sound: {microphone: 2}\nlog: {keep_audio: Yes}\npins: {relay: {gpio: 017, active: low}}")
    assert (config.sound.microphone, config.log.keep_audio, config.pins.relay.gpio) == ("2", True, 17)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("door: {unlok_s: 3}", "unknown field `unlok_s`"),
        ("door: {unlock_s: 300}", "<= 30.*door.unlock_s"),
        ("door: {unlock_s: nan}", "door.unlock_s"),
        ("door: {second_factor: maybe}", "approval.*none.*presence.*door.second_factor"),
        ("door: {let_recordings_open_the_door: maybe}", "true or false"),
        ("door: {second_factor: presence}", "needs an `mqtt`"),
        ("pins: {relay: {gpio: 17}}", "missing required field `active`"),
        ("pins: {relay: {gpio: 4, active: low}, led: {gpio: 4, active: low}}", "another `gpio`"),
        ("mqtt: {host: localhost, password: secret}", "unknown field `password`"),
        ("time: {zone: Mars/Base}", "Europe/Paris"),
        ("version: 1\nversion: 1", "line 2: `version` is given twice"),
        ("door:\n\tunlock_s: 3", "line 2"),
        ("a: " + "[" * 5000, "nested"),
        ("#" * 70000, "larger"),
    ],
    ids=lambda text: text[:30],
)
def test_a_mistake_is_reported_with_its_key(tmp_path, text, message):
    with pytest.raises(ConfigError, match=rf"config\.yaml.*{message}"):
        loaded(tmp_path, text)


def test_setting_the_rate_keeps_the_comments(tmp_path):
    text = with_false_accept_percent(TEMPLATE.encode(), 2).decode()
    assert loaded(tmp_path, text).false_accept_percent == 2
    assert text.count("#") == TEMPLATE.count("#")


@pytest.mark.parametrize("name", shipped_profiles())
def test_every_shipped_profile_has_a_small_background_model(name):
    assert shipped_background(load_profile(name)).stat().st_size < 4e6


def test_a_profile_extends_another_and_is_checked(tmp_path):
    (path := tmp_path / "mine.yaml").write_text("extends: paper\nmixture: {alpha: -4}")
    assert (load_profile(path).mixture.alpha, load_profile(path).mixture.components) == (-4, 32)
    path.write_text("extends: paper\nmixture: {alfa: -4}")
    with pytest.raises(ConfigError, match=r"mine\.yaml.*alfa"):
        load_profile(path)
