"""What is learnt of each person, to and from its stored form."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from edgesv.errors import ModelError
from edgesv.speaker.scorer import Session
from edgesv.store.archive import pack, under, unpack
from edgesv.store.people import Kind, Model
from edgesv.store.site import Site
from edgesv.units import Arrays, Floats


@dataclass
class Voice:
    sessions: dict[str, list[Session]] = field(default_factory=dict)  # by the name of the model's array
    problems: list[str] = field(default_factory=list)  # with the microphone or the room, at the last session
    words: list[tuple[int, Floats]] = field(default_factory=list)  # a digit and a take of it
    passphrase: list[Floats] = field(default_factory=list)

    def add(self, voiceprints: Arrays, speech_s: float) -> "Voice":
        for name, voiceprint in voiceprints.items():
            self.sessions.setdefault(name, []).append(Session(voiceprint, speech_s))
        return self


def mixture_name(number: int) -> str:
    return f"mixture_{number}" if number else "mixture"


def stored(kind: Kind, arrays: Arrays, speech_s: float, site: Site, **notes: object) -> Model:
    return Model(kind, speech_s, pack(f"{kind} model", {"background_id": site.background_id, **notes}, arrays))


def load_voices(models: Iterable[tuple[str, Model]], site: Site, source: object) -> dict[str, Voice]:
    voices: dict[str, Voice] = {}
    for name, model in models:
        voice = voices.setdefault(name, Voice())
        label = f"{source}: one person's {model.kind} model"  # errors reach the log, which must stay free of names
        with unpack(model.data, f"{model.kind} model", label) as (header, arrays):
            if header["background_id"] != site.background_id:
                raise ModelError(f"{label} was made with another background model; restore a backup or enrol again")
            if model.kind == "voice":
                if ("confirm" in arrays) != bool(site.confirm):
                    raise ModelError(f"{label} and this home disagree on whether there is a confirm model")
                voice.add(arrays, model.speech_s)
                voice.problems = header.get("problems", [])
            else:
                ends = arrays["ends"].tolist()
                takes = [arrays["frames"][start:end] for start, end in zip([0, *ends], ends, strict=False)]
                if model.kind == "words":
                    voice.words = list(zip(arrays["digits"].tolist(), takes, strict=True))
                    if voice.sessions:  # else the voice was replaced since, and must not live on in the digits
                        voice.add(under("voice", arrays), header.get("voice_s", 0))
                else:
                    voice.passphrase = takes
    return voices
