from dataclasses import replace

import pytest
from helpers import RATE, scene

from edgesv.decision.accumulator import TOO_ALIKE
from edgesv.decision.command import CommandJudge
from edgesv.decision.door_offset import SiteOffset


@pytest.mark.parametrize("pause_s", [0, 0.6])
def test_a_command_that_could_be_either_of_two_members_names_neither(talking_home, member, pause_s):
    def decision(bundle):
        judge = CommandJudge(bundle.fresh_endpointer(30), bundle.backend)
        judge.hear(scene(1, member[: 2 * RATE], pause_s, member[2 * RATE :], 1))
        return judge.finish().decision

    bundle = talking_home.bundle()
    twins = replace(bundle, voices=dict.fromkeys(["ann", "amy"], bundle.voices["ann"]))
    barely = decision(twins).score - twins.backend.calibration.tail.score_at(twins.backend.pair_rate) - 1
    found = decision(replace(twins, site=replace(twins.site, offset=SiteOffset(barely, lowered=99))))
    assert (found.speaker, found.reason) == (None, TOO_ALIKE)
