"""The digit challenge and passphrases, with the confirm model.

python tools/bench_challenge.py [--synthetic]     # --synthetic needs what make_voices.py needs
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
from corpus import CAMPPLUS, CORPUS, share, yardstick

from edgesv import Bundle, Home, Verifier, create_home, enroll, read_audio
from edgesv.cli.progress import progress
from edgesv.enrolment import teaching
from edgesv.parallel import in_parallel
from edgesv.units import RATE_HZ, Floats

scenes = yardstick("scenes")
NOISES = list(scenes.sounds(CORPUS / "noise").values())
HISS = scenes.hiss(np.random.default_rng(0))
MEN = sorted(path.name for path in (CORPUS / "digits").iterdir())
ANSWERS, TEST_TAKES = 100, range(10, 30)
PHRASES = (
    "open the garden gate",
    "purple monkey dishwasher",
    "let me in little pig",
    "a cup of tea at last",
    "home is where the hat is",
)


def digit(who: str, value: int, take: int) -> Floats:
    return read_audio(CORPUS / "digits" / who / f"{value}_{take:02}.flac")


def spoken(who: str, values: list[int], rng: np.random.Generator, gaps_s: tuple[float, ...] = (0, 0.15, 0.5)) -> Floats:
    gap = np.zeros(round(rng.choice(gaps_s) * RATE_HZ), np.float32)
    return np.concatenate([part for value in values for part in (digit(who, value, rng.choice(TEST_TAKES)), gap)])


def scene(speech: Floats, snr_db: int, rng: np.random.Generator) -> Floats:
    return scenes.in_noise(speech, HISS if snr_db == 45 else NOISES[rng.integers(len(NOISES))], snr_db, rng).astype(
        np.float32
    )


def teach(home: Home, name: str, speech: list[Floats], words: list[tuple[int, Floats]], phrase: list[Floats]) -> None:
    enroll(home, name, speech)
    bundle = home.bundle()
    takes = [(value, teaching.heard_take(bundle, wave)) for value, wave in words]
    phrase_takes = [teaching.heard_take(bundle, wave) for wave in phrase]
    with home.people() as people:
        people.update(name, [teaching.words_model(bundle, takes), teaching.passphrase_model(bundle, phrase_takes)])


def report(label: str, trial: Callable[[int, int, np.random.Generator], bool], count: int) -> None:
    cells = []
    for snr_db in (45, 10):
        passes = in_parallel(
            lambda at, db=snr_db: trial(at, db, np.random.default_rng([at, db])), range(count), label, progress
        )
        cells.append(share(sum(passes), count))
    print(f"{label} | clean {cells[0]} | 10 dB {cells[1]}", flush=True)


def opens(bundle: Bundle, asked: list[int], sound: Floats) -> bool:
    return any(decision.speaker for decision in bundle.verifier(expect=asked).decisions([sound]))


def spotted(bundle: Bundle, sound: Floats) -> list[str]:
    return [name for one in bundle.endpointer().utterances([sound]) if (name := bundle.spotter.speaker(one))]


def challenge(rng: np.random.Generator) -> list[int]:
    return rng.permutation(10)[:4].tolist()


def real_voices(home: Home) -> Bundle:
    phrases = {who: challenge(np.random.default_rng(at)) for at, who in enumerate(MEN)}
    for who in MEN:
        speech = [digit(who, value, take) for take in range(10) for value in range(10)]
        phrase = [np.concatenate([digit(who, value, take) for value in phrases[who]]) for take in range(3)]
        teach(home, who, speech, [(value, digit(who, value, take)) for value in range(10) for take in range(3)], phrase)
    bundle = home.bundle()
    others = {
        who: replace(bundle, voices={name: voice for name, voice in bundle.voices.items() if name != who})
        for who in MEN
    }

    def answer(
        said: Callable[[str, list[int], np.random.Generator], Floats], stranger: bool = False
    ) -> Callable[..., bool]:
        def trial(at: int, snr_db: int, rng: np.random.Generator) -> bool:
            who, asked = MEN[at % len(MEN)], challenge(rng)
            return opens(others[who] if stranger else bundle, asked, scene(said(who, asked, rng), snr_db, rng))

        return trial

    count = ANSWERS * len(MEN)
    report("right person, right digits", answer(spoken), count)
    report("an answer to another challenge", answer(lambda who, _, rng: spoken(who, challenge(rng), rng)), count)
    report("reciting 0 to 9", answer(lambda who, _, rng: spoken(who, list(range(10)), rng)), count // 4)
    report("other sounds: the answer backwards", answer(lambda *given: spoken(*given)[::-1]), count // 2)
    report("another person, right digits", answer(spoken, stranger=True), count)

    def phrase_trial(own: bool) -> Callable[..., bool]:
        def trial(at: int, snr_db: int, rng: np.random.Generator) -> bool:
            who = MEN[at % len(MEN)]
            return who in spotted(
                bundle, scene(spoken(who, phrases[who] if own else challenge(rng), rng, (0,)), snr_db, rng)
            )

        return trial

    report("passphrase of four digits spotted", phrase_trial(True), count // 2)
    report("other digits taken for it", phrase_trial(False), count // 2)
    return bundle


def spotting_among_others(bundle: Bundle, folder: Path) -> None:
    """Five of corpus/eval's speakers are enrolled with a stretch of their own speech as the passphrase."""
    home, people = create_home(folder / "five", confirm_model=CAMPPLUS), sorted((CORPUS / "eval").glob("*/cross"))[:5]
    names = [one.parent.name for one in people]
    for one in people:
        enroll(home, one.parent.name, files := sorted((one.parent / "enroll").iterdir()))
        take = teaching.heard_take(bundle, read_audio(files[0])[RATE_HZ:][: 26 * RATE_HZ // 16])
        with home.people() as stored:
            stored.update(one.parent.name, [teaching.passphrase_model(bundle, [take] * 3)])
    five, files = home.bundle(), sorted(CORPUS.glob("eval/*/cross/*")) + sorted(CORPUS.glob("eval/*/same/*"))

    def starts(at: int) -> tuple[int, float]:
        speech = read_audio(files[at])
        return len(spotted(five, scene(speech, (45, 10)[at % 2], np.random.default_rng(at)))), len(speech) / RATE_HZ

    false_starts, seconds = np.sum(list(in_parallel(starts, range(len(files)), "Other talk", progress)), axis=0)
    print(f"false starts: {false_starts:.0f} in {seconds / 3600:.2f} h of corpus/eval's speech")
    day = scenes.day_at_the_door(CORPUS, names, 20, np.random.default_rng(14))
    verifier: Verifier = five.verifier()
    listening_s = spotting_s = 0.0
    for block in np.split(day, len(day) // 1280):
        before_s = time.process_time()
        verifier.process(block)
        listening_s += (between_s := time.process_time()) - before_s
        for utterance in verifier.utterances:
            five.spotter.speaker(utterance)
        spotting_s += (time.process_time() - between_s) * bool(verifier.utterances)
    print(f"spotting adds {spotting_s / 1.2:.2f} ms/s to {listening_s / 1.2:.2f}: {spotting_s / listening_s:.0%}")


def synthetic_voices(home: Home) -> None:
    from make_voices import DIGITS, SENTENCES, speak

    voices = ("ljspeech", "john")
    for voice, phrase in zip(voices, PHRASES, strict=False):
        words = [(value, speak(voice, f"{word}.")) for value, word in enumerate(DIGITS) for _ in range(3)]
        teach(home, voice, [speak(voice, text) for text in SENTENCES], words, [speak(voice, phrase) for _ in range(3)])
    bundle = home.bundle()
    asked = [challenge(np.random.default_rng(at)) for at in range(40)]
    said = [speak(voices[at % 2], " ".join(DIGITS[value] for value in values)) for at, values in enumerate(asked)]
    phrases = [speak(voices[at % 2], PHRASES[at % 2], 0.9 + at / 100) for at in range(20)]
    others = [speak(voices[at % 2], (PHRASES[2:] + SENTENCES)[at // 2]) for at in range(20)]
    report("synthetic, run together", lambda at, db, rng: opens(bundle, asked[at], scene(said[at], db, rng)), 40)
    report(
        "synthetic, another challenge", lambda at, db, rng: opens(bundle, asked[at - 1], scene(said[at], db, rng)), 40
    )
    report("synthetic, other words", lambda at, db, rng: opens(bundle, asked[at], scene(others[at], db, rng)), 20)
    report("synthetic passphrase spotted", lambda at, db, rng: bool(spotted(bundle, scene(phrases[at], db, rng))), 20)
    report("synthetic other talk spotted", lambda at, db, rng: bool(spotted(bundle, scene(others[at], db, rng))), 20)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--synthetic", action="store_true")
    with tempfile.TemporaryDirectory() as folder:
        home = create_home(Path(folder, "home"), confirm_model=CAMPPLUS)
        if parser.parse_args().synthetic:
            synthetic_voices(home)
        else:
            spotting_among_others(real_voices(home), Path(folder))


if __name__ == "__main__":
    main()
