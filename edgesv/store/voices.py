"""What is learnt of each person, to and from its stored form."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from edgesv.errors import EdgesvError, ModelError
from edgesv.speaker.scorer import Session
from edgesv.store.archive import Header, pack, under, unpack
from edgesv.store.people import DAMAGED_RECORD, Kind, Model
from edgesv.store.site import Site
from edgesv.units import Arrays, Floats

MOST_LEARNT_SHARE, HALF_WEIGHT_ANSWERS = 0.5, 2
DIGITS_WEIGHT = 3  # in sittings, against an answer, which is in the same words
MENDING = {
    "learnt": "enroll NAME --forget-learnt",
    "voice": "enroll NAME --replace",
    "words": "words NAME",
    "passphrase": "passphrase NAME",
}


@dataclass
class Voice:
    sessions: dict[str, list[Session]] = field(default_factory=dict)  # by the name of the model's array
    problems: list[str] = field(default_factory=list)  # with the microphone or the room, at the last session
    words: list[tuple[int, Floats]] = field(default_factory=list)  # a digit and a take of it
    passphrase: list[Floats] = field(default_factory=list)
    learnt: Arrays = field(default_factory=dict)  # for each model, the mean vector of their recent answers
    learnt_answers: int = 0

    @property
    def learnt_share(self) -> float:
        """How much those weigh beside the enrolment."""
        return MOST_LEARNT_SHARE * self.learnt_answers / (self.learnt_answers + HALF_WEIGHT_ANSWERS)

    def sessions_for(self, model: str) -> list[Session]:
        enrolled = self.sessions[model]
        if model not in self.learnt:
            return enrolled
        return [*enrolled, Session(np.stack([self.learnt_share * len(enrolled) * self.learnt[model]] * 2), 0, True)]

    def for_answers(self) -> "Voice":
        sessions = {
            model: [one for one in own for _ in range(DIGITS_WEIGHT if one.is_digits else 1)]
            for model, own in self.sessions.items()
        }
        return replace(self, sessions=sessions)

    def add(self, voiceprints: Arrays, speech_s: float, is_digits: bool = False) -> "Voice":
        for name, voiceprint in voiceprints.items():
            self.sessions.setdefault(name, []).append(Session(voiceprint, speech_s, is_digits=is_digits))
        return self


def mixture_name(number: int) -> str:
    return f"mixture_{number}" if number else "mixture"


def stored(
    kind: Kind, arrays: Arrays, speech_s: float, site: Site, recording: bytes | None = None, **notes: Any
) -> Model:
    header = {**notes, "background_id": site.background_id}
    return Model(kind, speech_s, pack(f"{kind} model", header, arrays), recording)


def parts_of(model: Model, label: object) -> tuple[Header, Arrays]:
    """Its notes and its arrays."""
    with unpack(model.data, f"{model.kind} model", label) as (header, arrays):
        return {key: value for key, value in header.items() if key not in ("kind", "version")}, arrays


def without_voice(words: Model) -> Model:
    """The taught digits alone, with neither their part of the voiceprint nor their recording."""
    notes, arrays = parts_of(words, "the taught digits")
    return Model(words.kind, words.speech_s, pack("words model", notes, less_voiceprint(arrays)))


def less_voiceprint(arrays: Arrays) -> Arrays:
    return {name: array for name, array in arrays.items() if not name.startswith("voice/")}


def takes_in(arrays: Arrays) -> list[Floats]:
    return np.split(arrays["frames"], arrays["ends"][:-1])


class Damage(NamedTuple):
    name: str
    kind: Kind | None  # None for the person's own record

    @property
    def text(self) -> str:
        """Without the name, which the log keeps apart."""
        if not self.kind:
            return DAMAGED_RECORD
        return f"the {self.kind} model is damaged and is left out; mend it with `edgesv-train {MENDING[self.kind]}`"


class _Mismatch(EdgesvError):
    pass


def load_voices(
    models: Iterable[tuple[str, Model]], site: Site, source: object
) -> tuple[dict[str, Voice], list[Damage]]:
    """One person's damaged model does not keep the others out. Models of another home are an error."""
    voices: dict[str, Voice] = {}
    damage = []
    for name, model in models:
        try:
            learn(model, voices.setdefault(name, Voice()), site)
        except ModelError:
            damage.append(Damage(name, model.kind if model.kind in MENDING else "voice"))
        except _Mismatch as error:
            raise ModelError(f"{source}: {error}; restore a backup") from None
    return {name: voice for name, voice in voices.items() if voice.sessions}, damage


def learn(model: Model, voice: Voice, site: Site) -> None:
    with unpack(model.data, f"{model.kind} model", "") as (header, arrays):
        if header["background_id"] != site.background_id:
            raise _Mismatch("its people were enrolled with another background model")
        if model.kind == "voice":
            if ("confirm" in arrays) != bool(site.confirm):
                raise _Mismatch("its people and this home disagree on whether there is a confirm model")
            voice.add(arrays, model.speech_s)
            voice.problems = header.get("problems", [])
            return
        if model.kind == "learnt":
            voice.learnt, voice.learnt_answers = arrays, int(header["answers"])
            return
        takes = takes_in(arrays)
        if model.kind == "passphrase":
            voice.passphrase = takes
            return
        voice.words = list(zip(arrays["digits"].tolist(), takes, strict=True))
        if voice.sessions:  # else the voiceprint was dropped, and must not live on in the digits
            voice.add(under("voice", arrays), header.get("voice_s", 0), is_digits=True)
