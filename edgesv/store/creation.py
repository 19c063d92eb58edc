"""Make a home."""

import re
from collections.abc import Callable
from pathlib import Path

import numpy as np
from msgspec import structs

from edgesv.errors import ModelError, StorageError
from edgesv.speaker.embedding import EmbeddingModel
from edgesv.speaker.normalisation import Normaliser
from edgesv.store.archive import read_model_file
from edgesv.store.background import Background, identity_of
from edgesv.store.bundle import Bundle, checked_background
from edgesv.store.config import Config
from edgesv.store.confirm_fit import ConfirmFit, campplus_fit
from edgesv.store.download import confirm_model_file
from edgesv.store.files import storage_errors, sync, write_private
from edgesv.store.home import Home
from edgesv.store.people import People
from edgesv.store.profile import Profile, load_profile
from edgesv.store.shipped import DATA
from edgesv.store.site import Site

SHIPPED_BACKGROUNDS = ("default", "paper")
UNCALIBRATED_WARNING = (
    "no shipped threshold fits this confirm model; it opens nothing until `edgesv-train calibrate` is run"
)


def shipped_background(profile: Profile) -> Path:
    for name in SHIPPED_BACKGROUNDS:
        shipped = load_profile(name)
        if (shipped.features, shipped.mixture) == (profile.features, profile.mixture):
            return DATA / f"{name}.npz"
    raise ModelError(
        "no shipped background model has this profile's `features` and `mixture`;"
        " train one with `edgesv-train background` and pass it as --background"
    )


def _fit_for(model: EmbeddingModel, background: Background) -> tuple[EmbeddingModel, ConfirmFit]:
    for fit in (background.confirm, campplus_fit()):
        if fit and (fitted := model.giving(fit.fingerprint)):
            return fitted, fit
    no_cohort = Normaliser(np.zeros((0, len(model.fingerprint)), np.float32), 0, 0)
    return model, ConfirmFit(model.fingerprint, no_cohort, None)


def with_false_accept_percent(config_text: bytes, percent: float) -> bytes:
    """Changes the one line, and keeps the owner's comments."""
    line = f"false_accept_percent: {percent:g}".encode()
    text, found = re.subn(rb"false_accept_percent *:[ \t]*[^\s#]*", line, config_text)
    return text if found else config_text + b"\n" + line + b"\n"


def refuse_existing(home: Home) -> None:
    if home.exists():
        raise StorageError(f"{home.path}: already a home; choose another --home")


def write_models(home: Home, background: bytes, bundle: Bundle) -> None:
    """The profile loses its `confirm_model`, so one that appears there later is the owner's wish for another."""
    write_private(home.background_file, background)
    write_private(home.profile_file, structs.replace(bundle.profile, confirm_model=None).to_yaml())
    if bundle.confirm_model:
        write_private(home.confirm_file, read_model_file(bundle.confirm_model.path))
    write_private(home.site_file, bundle.site.to_bytes())


def write_home(home: Home, background: bytes, bundle: Bundle, fill: Callable[[People], None] | None = None) -> None:
    """Until it is whole it is marked as no home, so an interrupted one can be made again."""
    with storage_errors(home.path):
        home.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        home.path.chmod(0o700)
        write_private(home.unfinished_mark, b"")
        home.people_file.unlink(missing_ok=True)
    write_models(home, background, bundle)
    template = (DATA / "config.yaml").read_bytes()
    write_private(home.config_file, with_false_accept_percent(template, 100 * bundle.false_accept_rate))
    with People(home.people_file) as people:
        if fill:
            fill(people)
    with storage_errors(home.path):
        home.unfinished_mark.unlink()
        sync(home.path)  # else a power cut could bring the mark back over a home that is in use


def choose_models(
    profile: Profile,
    confirm_model: str | Path | None,
    background_file: Path | None,
    find_confirm_model: Callable[[str], Path] = confirm_model_file,
) -> tuple[bytes, Bundle]:
    """A bundle with nobody in it, and the bytes of its background model."""
    source = background_file or shipped_background(profile)
    data = read_model_file(source)
    site = Site(identity_of(data))
    background = checked_background(data, profile, site, source)
    wanted = confirm_model or profile.confirm_model
    model, fit = _fit_for(EmbeddingModel(find_confirm_model(str(wanted))), background) if wanted else (None, None)
    site = Site(site.background_id, fit)
    return data, Bundle(profile, background, site, model, Config().false_accept_percent / 100)


def create_home(
    path: Path | str | None = None,
    profile: str | Path = "default",
    confirm_model: str | Path | None = None,
    background: Path | None = None,
    find_confirm_model: Callable[[str], Path] = confirm_model_file,
) -> Home:
    """Make a home at `path`, with its own copy of every model, so that an upgrade never spoils a voiceprint.

    `profile` is a shipped profile's name or a YAML file, `confirm_model` is `campplus` or an ONNX file, and
    `background` is a file from `edgesv-train background`. `find_confirm_model` turns a model's name into its file.
    """
    home, settings = Home(path), load_profile(profile)
    refuse_existing(home)
    write_home(home, *choose_models(settings, confirm_model, background, find_confirm_model))
    return home
