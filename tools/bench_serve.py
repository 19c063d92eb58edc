"""`edgesv serve` on short commands beside the peer's model, its delay, and `compare`.

python tools/bench_serve.py
"""

import asyncio
import sys
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import sherpa_onnx
from corpus import CAMPPLUS
from door_scenes import HISS, NOISES, ROOMS, Scene, readers, scenes

from edgesv import Home, compare, create_home, enroll
from edgesv.cli.progress import progress
from edgesv.decision.command import CommandJudge, Verdict
from edgesv.errors import AudioError
from edgesv.parallel import in_parallel
from edgesv.speaker.normalisation import unit
from edgesv.units import FRAMES_PER_S, RATE_HZ, Floats

sys.path[:0] = [str(Path(__file__).resolve().parents[1] / "tests")]
from satellite import Recogniser, command, serving

PEOPLE = readers()
HOUSEHOLDS = [list(PEOPLE)[at : at + 5] for at in range(0, 20, 5)]
SNRS_DB, BEFORE_S, AFTER_S, GAP_S = (30, 20, 10), 0.3, 0.7, 0.4
PEER = sherpa_onnx.SpeakerEmbeddingExtractor(sherpa_onnx.SpeakerEmbeddingExtractorConfig(model=str(CAMPPLUS)))
TRIES = [(name, scenes.trimmed(clip)) for name, (_, clips) in PEOPLE.items() for clip in clips[:6]]


def spoken(speech: Floats, rng: np.random.Generator) -> Floats:
    """As a satellite sends it: from the wake word until a pause."""
    placed = scenes.in_room(speech, ROOMS[0][rng.integers(3)])
    scene = scenes.in_noise(placed, NOISES[rng.integers(len(NOISES))], rng.choice(SNRS_DB), rng)
    start = round((scenes.LEAD_S - BEFORE_S) * RATE_HZ)
    return scene[start : start + len(speech) + round((BEFORE_S + AFTER_S) * RATE_HZ)].astype(np.float32)


def short_command(at: int) -> Floats:
    rng = np.random.default_rng(at)
    return spoken(TRIES[at][1][: round(rng.uniform(1, 2) * RATE_HZ)], rng)


def peer_embedding(wave: Floats) -> Floats:
    stream = PEER.create_stream()
    stream.accept_waveform(RATE_HZ, wave)
    stream.input_finished()
    return unit(np.array(PEER.compute(stream)))


def short_commands(home: Home) -> None:
    bundle = home.bundle()
    homes = [replace(bundle, voices={name: bundle.voices[name] for name in names}) for names in HOUSEHOLDS]
    prints = {
        name: unit(sum(peer_embedding(Scene().enrolment(wave)[scenes.LEAD_S * RATE_HZ :]) for wave in PEOPLE[name][0]))
        for name in bundle.voices
    }

    def judged(one: object, wave: Floats) -> Verdict:
        (judge := CommandJudge(one.fresh_endpointer(30), one.backend)).hear(wave)
        return judge.finish()

    def tried(at: int) -> list[tuple[bool, str | None, float, float]]:
        vector = peer_embedding((wave := short_command(at))[round(BEFORE_S * RATE_HZ) : -round(0.5 * RATE_HZ)])
        rows = []
        for one in homes:
            verdict, peer_score = judged(one, wave), max(prints[name] @ vector for name in one.voices)
            decision = verdict.decision
            excess = decision.score - decision.threshold if decision and decision.nearest else -np.inf
            rows.append((TRIES[at][0] in one.voices, verdict.speaker, peer_score, excess))
        return rows

    rows = [
        (TRIES[at][0], *row)
        for at, own in enumerate(in_parallel(tried, range(len(TRIES)), "Commands", progress))
        for row in own
    ]
    members, strangers = ([row for row in rows if row[1] == wanted] for wanted in (True, False))
    thresholds = np.quantile([row[3:] for row in strangers], 0.999, axis=0, method="higher")
    peer, ours = np.mean([row[3:] <= thresholds for row in members], axis=0)
    print(
        f"{len(members)} members' and {len(strangers)} strangers' commands. edgesv: refused"
        f" {np.mean([row[2] != row[0] for row in members]):.0%}, let in {sum(bool(row[2]) for row in strangers)},"
        f" misnamed {sum(row[2] not in (None, row[0]) for row in members)}. Set for 0.1% with hindsight,"
        f" edgesv refused {ours:.0%} and the peer {peer:.0%}",
        flush=True,
    )

    def interrupted(at: int) -> Counter:
        rng, one = np.random.default_rng(at), homes[[TRIES[at][0] in names for names in HOUSEHOLDS].index(True)]
        other, own = TRIES[-1 - at % 100][1][: 3 * RATE_HZ // 2], TRIES[at][1][: 2 * RATE_HZ]
        parts = [
            np.pad(part / part.std(), (0, round(GAP_S * RATE_HZ))) for part in ((other, own), (own, other))[at % 2]
        ]
        verdict, border = (
            judged(one, spoken(np.concatenate(parts), rng)),
            (BEFORE_S + len(parts[0]) / RATE_HZ) * FRAMES_PER_S,
        )
        wrong = [
            stop - max(start, border) if at % 2 else min(stop, border - GAP_S * FRAMES_PER_S) - start
            for start, stop in verdict.spans
        ]
        return Counter(
            {
                "tries": 1,
                "passed": bool(verdict.speaker),
                "with the other voice": bool(verdict.speaker) and max(wrong) > 30,
            }
        )

    own_tries = [at for at, (name, _) in enumerate(TRIES) if name in bundle.voices][::2]
    print(
        "another voice before or after:",
        dict(sum(in_parallel(interrupted, own_tries, "Two voices", progress), Counter())),
    )


def delay(home: Home) -> None:
    async def together(uri: str, count: int, first: int) -> list:
        async def staggered(at: int) -> tuple:
            await asyncio.sleep(0.1 * at)
            return await command(uri, short_command(first + at), pace=1)

        return await asyncio.gather(*map(staggered, range(count)))

    with serving(home, Recogniser().uri, "--allow-strangers") as uri:
        for count, rounds in ((1, 12), (8, 3)):
            delays_s = [delay_s for at in range(rounds) for _, delay_s in asyncio.run(together(uri, count, at * count))]
            print(f"{count} at once: median delay {np.median(delays_s):.3f} s, longest {max(delays_s):.3f} s")


def comparisons() -> None:
    def same(pair: tuple[int, int]) -> bool:
        rng = np.random.default_rng(pair)
        try:
            return compare(*(scenes.in_noise(TRIES[at][1], HISS, 30, rng) for at in pair), CAMPPLUS).same_speaker
        except AudioError:
            return False

    for label, step in (("one person", 3), ("two people", 7)):
        pairs = [
            (at, at + step) for at in range(len(TRIES) - step) if (TRIES[at][0] == TRIES[at + step][0]) == (step == 3)
        ]
        print(f"compare, {label}: the same in {sum(in_parallel(same, pairs, label, progress))} of {len(pairs)}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        everyone = create_home(folder, confirm_model=CAMPPLUS)
        for member in (name for names in HOUSEHOLDS for name in names):
            enroll(everyone, member, map(Scene().enrolment, PEOPLE[member][0]))
        short_commands(everyone)
        delay(everyone)
    comparisons()
