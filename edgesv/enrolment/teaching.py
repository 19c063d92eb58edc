"""Teach a person's digits and passphrase from their own takes."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from edgesv.audio.files import audio_files_in, read_audio
from edgesv.augment.augmenter import Augmenter
from edgesv.enrolment.speech import is_clipped, speech_pieces, spoken_s
from edgesv.enrolment.voiceprints import voiceprint_for
from edgesv.errors import EnrolmentError
from edgesv.store.archive import nested, under
from edgesv.store.bundle import Bundle
from edgesv.store.people import Model
from edgesv.store.recordings import packed_recording
from edgesv.store.voices import parts_of, stored, takes_in
from edgesv.units import RATE_HZ, Arrays, Floats
from edgesv.vad.utterance import Utterance
from edgesv.words.rows import ROWS_PER_S

Takes = Sequence[tuple[int, Utterance]]
FEWEST_TAKES, MOST_TAKES, FEWEST_VOICE_TAKES, MOST_VOICE_TAKES = 2, 30, 10, 60
DIGIT_S, PHRASE_S = (0.1, 2.0), (0.8, 4.5)
LEAD_S = 0.15
STEADY_RANGE = 4.0  # in power; any word rises and falls more than this
TAKE_NAME = re.compile(r"([0-9])_.+")
AGREEING_FIT = 0.3  # an LLR a row
# Shares of strangers. Takes less like the person than the first are refused. From the second, they join the voiceprint.
OTHER_VOICE_RATE, OWN_VOICE_RATE = 0.2, 0.002


def digit_files(folder: Path) -> list[tuple[int, Path]]:
    named = [(TAKE_NAME.fullmatch(path.stem), path) for path in audio_files_in(folder)]
    if not (files := [(int(match[1]), path) for match, path in named if match]):
        raise EnrolmentError(f"{folder}: no files named <digit>_<take>.<ext>, such as 7_1.wav")
    return files


def heard_take(bundle: Bundle, recording: Floats) -> Utterance | None:
    """A recording with noise before the words goes through the endpointer. One cut close to them is taken whole."""
    found = list(bundle.fresh_endpointer().utterances([recording]))
    if found and found[0].start_s >= LEAD_S:
        most_s = max(one.speech_s for one in found)
        return Utterance.joined([one for one in found if one.speech_s >= most_s / 4])
    if len(recording) < DIGIT_S[0] * RATE_HZ or not np.ptp(recording):
        return None
    augmenter = Augmenter(bundle.background.frame_processor, bundle.background.detector)
    whole = augmenter.in_quiet([recording - recording.mean()], np.random.default_rng(0))[0]
    power = whole.bands.sum(axis=1)
    return whole if power.max() > STEADY_RANGE * power.min() else None


def take_problem(bundle: Bundle, take: Utterance, limits_s: tuple[float, float]) -> str | None:
    length_s = len(bundle.vocabulary.matcher.pooling.take(take)) / ROWS_PER_S
    if not limits_s[0] <= length_s <= limits_s[1]:
        return f"{length_s:.1f} s of speech, where a take needs {limits_s[0]} to {limits_s[1]} s"
    return "badly clipped; record at a lower gain" if is_clipped(take.samples) else None


def take_from_file(bundle: Bundle, path: Path, limits_s: tuple[float, float]) -> Utterance:
    take = heard_take(bundle, read_audio(path))
    if not take:
        raise EnrolmentError(f"{path}: no speech found")
    if problem := take_problem(bundle, take, limits_s):
        raise EnrolmentError(f"{path}: {problem}")
    return take


def disagreeing(bundle: Bundle, takes: Sequence[Utterance]) -> list[int]:
    """The takes that are like none of the others."""
    if len(takes) < 2:
        return []
    matcher = bundle.vocabulary.matcher
    stored_takes, fits = [matcher.pooling.take(take) for take in takes], np.full((len(takes), len(takes)), -np.inf)
    for at, take in enumerate(takes):
        others = np.delete(np.arange(len(takes)), at)
        fits[at, others] = matcher.fits(take, matcher.templates([stored_takes[other] for other in others]))
    return np.flatnonzero(np.maximum(fits, fits.T).max(axis=1) < AGREEING_FIT).tolist()


def _is_surely_theirs(bundle: Bundle, name: str, takes: Sequence[Utterance]) -> bool:
    """It refuses takes in another person's voice."""
    bundle.require(name)
    if bundle.is_for_experiments:
        return False
    backend = bundle.calibrated_backend
    row, llrs = backend.names.index(name), backend.llrs(backend.evidence(Utterance.joined(takes)))
    if llrs[row] < backend.thresholds(OTHER_VOICE_RATE)[row]:
        raise EnrolmentError(f"these takes do not sound like {name}; record them on the microphone they enrolled with")
    return bool(llrs[row] >= backend.thresholds(OWN_VOICE_RATE)[row])


def _arrays(templates: Sequence[Floats]) -> Arrays:
    return {"frames": np.concatenate(templates), "ends": np.cumsum([len(template) for template in templates])}


def taught_digits(model: Model | None) -> list[tuple[int, Floats]]:
    """The takes in a model of words, or in a draft."""
    if not model:
        return []
    _, arrays = parts_of(model, "the taught digits")
    return list(zip(arrays["digits"].tolist(), takes_in(arrays), strict=True))


def _digit_arrays(bundle: Bundle, takes: Takes, earlier: Sequence[tuple[int, Floats]]) -> Arrays:
    every = [*earlier, *((digit, bundle.vocabulary.matcher.pooling.take(take)) for digit, take in takes)]
    return _arrays([template for _, template in every]) | {"digits": np.array([digit for digit, _ in every], int)}


def draft_model(bundle: Bundle, name: str, takes: Takes, earlier: Sequence[tuple[int, Floats]]) -> Model:
    """The digits so far, which open nothing. They are kept in case the lesson is cut short."""
    _is_surely_theirs(bundle, name, [take for _, take in takes])
    return stored("draft", _digit_arrays(bundle, takes, earlier), 0, bundle.site)


def words_model(
    bundle: Bundle, name: str, takes: Takes, keep_recording: bool = False, earlier: Sequence[tuple[int, Floats]] = ()
) -> Model:
    """From `takes` and any stored `earlier` ones. Takes that are surely this person's also join their voiceprint."""
    counts = np.bincount(np.array([digit for digit, _ in (*earlier, *takes)], int), minlength=10)
    if missing := [str(digit) for digit in np.flatnonzero(counts == 0)]:
        raise EnrolmentError(f"every digit needs a take, and three are best; there is none of {', '.join(missing)}")
    if counts.max() > MOST_TAKES:
        raise EnrolmentError(f"more than {MOST_TAKES} takes of one digit; three are enough")
    arrays, recording = _digit_arrays(bundle, takes, earlier), None
    mixed = [takes[at][1] for at in np.random.default_rng(0).permutation(len(takes))[:MOST_VOICE_TAKES]]
    if _is_surely_theirs(bundle, name, mixed) and len(mixed) >= FEWEST_VOICE_TAKES:
        arrays |= nested("voice", voiceprint_for(bundle, pieces := speech_pieces(mixed)))
        recording = packed_recording(pieces) if keep_recording else None
    return stored("words", arrays, len(arrays["frames"]) / ROWS_PER_S, bundle.site, recording, voice_s=spoken_s(mixed))


def with_digit_taught(bundle: Bundle, name: str, words: Model, takes: Takes, beside: bool) -> Model:
    """New takes of some digits, in place of the old ones or `beside` them. The words' part of the voiceprint stays."""
    anew = set() if beside else {digit for digit, _ in takes}
    earlier = [(digit, template) for digit, template in taught_digits(words) if digit not in anew]
    made = words_model(bundle, name, takes, earlier=earlier)
    (notes, old), (_, arrays) = parts_of(words, name), parts_of(made, name)
    return stored(
        "words", arrays | nested("voice", under("voice", old)), made.speech_s, bundle.site, words.recording, **notes
    )


def passphrase_model(bundle: Bundle, name: str, takes: Sequence[Utterance]) -> Model:
    if not FEWEST_TAKES <= len(takes) <= MOST_TAKES:
        raise EnrolmentError(f"a passphrase needs {FEWEST_TAKES} to {MOST_TAKES} good takes, and three are best")
    _is_surely_theirs(bundle, name, takes)
    arrays = _arrays([bundle.vocabulary.matcher.pooling.take(take) for take in takes])
    return stored("passphrase", arrays, len(arrays["frames"]) / ROWS_PER_S, bundle.site)
