from unittest.mock import create_autospec

import gpiod
import pytest
from gpiod.line import Bias, Direction, Value
from helpers import RELAY, is_locked, logged, run, wait_for, wire

from edgesv.door.gpio.guard import Guard
from edgesv.door.gpio.pins import open_chip
from edgesv.door.gpio.relay import Relay
from edgesv.errors import HardwareError
from edgesv.store.config import Pin


@pytest.fixture
def requests(monkeypatch):
    """gpiod's own signatures and settings, with no kernel behind them."""
    mock = create_autospec(gpiod.request_lines, return_value=create_autospec(gpiod.LineRequest, instance=True))
    monkeypatch.setattr(gpiod, "request_lines", mock)
    return mock


def test_an_output_is_claimed_together_with_its_locked_level(requests):
    line = open_chip("/dev/gpiochip9").output(Pin(gpio=17, active="low"))
    settings = requests.call_args.args[1][17]
    assert (settings.direction, settings.active_low, settings.output_value) == (Direction.OUTPUT, True, Value.INACTIVE)
    line.set(True)
    requests.return_value.set_value.assert_called_once_with(17, Value.ACTIVE)


def test_an_input_is_pulled_up_and_reports_each_edge(requests):
    line = open_chip("/dev/gpiochip9").input(Pin(gpio=22, active="low"))
    assert requests.call_args.args[1][22].bias == Bias.PULL_UP
    kinds = gpiod.EdgeEvent.Type.RISING_EDGE, gpiod.EdgeEvent.Type.FALLING_EDGE
    requests.return_value.read_edge_events.return_value = [gpiod.EdgeEvent(kind.value, 0, 22, 0, 0) for kind in kinds]
    assert line.changes() == [True, False]


def test_a_chip_that_is_not_there_is_a_clear_error(tmp_path):
    with pytest.raises(HardwareError, match="GPIO 17"):
        open_chip(str(tmp_path / "gpiochip")).output(Pin(gpio=17, active="high"))


def test_a_pulse_ends_with_no_help_from_the_loop(home):
    pins = wire(home)
    Relay(pins.output(Pin(gpio=RELAY, active="high")), create_autospec(Guard, instance=True)).pulse(0.2)
    wait_for(lambda: is_locked(pins))
    assert [level.high for level in pins.levels(RELAY)] == [False, True, False]


def test_an_active_low_relay_is_low_only_for_its_logged_pulse(home):
    pins = wire(home, "door: {unlock_s: 0.1}", active="low")
    run("edgesv", "test-relay", home=home)
    assert [level.high for level in pins.levels(RELAY)][:3] == [True, False, True]
    assert pins.levels(RELAY)[-1].high
    assert len(logged(home, "unlock")) == 1


def test_relock_needs_no_configuration_and_no_model(home):
    pins = wire(home, "door: {unlock_s: 0.1}")
    run("edgesv", "test-relay", home=home)
    for path in (home.config_file, home.background_file, home.people_file):
        path.write_text("{ broken")
    for words, ok in ((["relock"], True), (["run", "--input", "none.wav"], False)):
        pins.drive(RELAY, True)
        run("edgesv", *words, home=home, ok=ok)
        assert is_locked(pins)
