"""One npz that holds a whole verifier: profile, background model, thresholds and people."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import msgspec
import numpy as np

from edgesv.dialogue.aids import Aids
from edgesv.errors import ModelError
from edgesv.store.access import Access
from edgesv.store.archive import pack, read_model_file, unpack
from edgesv.store.bundle import Bundle, checked_background, checked_confirm_model
from edgesv.store.config import FalseAcceptPercent
from edgesv.store.creation import refuse_existing, write_home
from edgesv.store.download import confirm_model_file
from edgesv.store.files import write_private
from edgesv.store.home import Home
from edgesv.store.migrations import only_added_to
from edgesv.store.people import Kind, Model, People, clean_name
from edgesv.store.profile import Profile
from edgesv.store.site import Site
from edgesv.store.voices import load_voices

KIND = "exported verifier"


class _Person(msgspec.Struct):
    name: str
    consent_date: date
    access: Access
    aids: Aids = msgspec.field(default_factory=Aids)


class _Header(msgspec.Struct):
    profile: Profile
    false_accept_percent: FalseAcceptPercent
    people: list[_Person]
    models: list[tuple[str, Kind, float]]  # model n is the array "model/n"


@dataclass(frozen=True)
class _Contents:
    header: _Header
    background: bytes
    models: list[tuple[str, Model]]
    bundle: Bundle


def write_export(home: Home, path: Path) -> None:
    bundle = home.bundle()
    bundle.refuse_if_damaged()
    with home.people() as people:
        models = list(people.models())
        persons = [_Person(person.name, person.consent_date, person.access, person.aids) for person in people.all()]
    index = [(name, model.kind, model.speech_s) for name, model in models]
    header = _Header(bundle.profile, home.config().false_accept_percent, persons, index)
    files = {"background": read_model_file(home.background_file), "site": bundle.site.to_bytes()}
    files |= {f"model/{at}": model.data for at, (_, model) in enumerate(models)}
    arrays = {name: np.frombuffer(data, np.uint8) for name, data in files.items()}
    write_private(path, pack(KIND, msgspec.structs.asdict(header), arrays, version=2))


def _read(path: Path, confirm_model: str | Path | None, find_confirm_model: Callable[[str], Path]) -> _Contents:
    with unpack(read_model_file(path), KIND, path, [only_added_to]) as (fields, arrays):
        header = msgspec.convert(fields, _Header)
        files = {name: array.tobytes() for name, array in arrays.items()}
        models = [
            (clean_name(name), Model(kind, speech_s, files[f"model/{at}"]))
            for at, (name, kind, speech_s) in enumerate(header.models)
        ]
        data, site = files["background"], Site.from_bytes(files["site"], files["background"], path)
    if confirm_model and not site.confirm:
        raise ModelError(f"{path}: its people were enrolled without a confirm model")
    confirm = None
    if site.confirm:
        confirm = checked_confirm_model(find_confirm_model(str(confirm_model or "campplus")), site)
    background, (voices, damage) = checked_background(data, header.profile, site, path), load_voices(models, site, path)
    bundle = Bundle(header.profile, background, site, confirm, header.false_accept_percent / 100, voices, damage)
    return _Contents(header, data, models, bundle)


def load_export(path: Path | str, confirm_model: str | Path | None = None) -> Bundle:
    """The verifier exported to `path`. If it needs a `confirm_model`, that is `campplus` unless another is given."""
    return _read(Path(path), confirm_model, confirm_model_file).bundle


def create_home_from_export(
    home: Home, path: Path, confirm_model: str | None, find_confirm_model: Callable[[str], Path]
) -> None:
    refuse_existing(home)
    contents = _read(path, confirm_model, find_confirm_model)

    def fill(people: People) -> None:
        for person in contents.header.people:
            own = [model for name, model in contents.models if name == person.name]
            people.create(person.name, own, person.consent_date, person.access, person.aids)

    write_home(home, contents.background, contents.bundle, fill)
