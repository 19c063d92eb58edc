"""Make people's models anew from their recordings: for other models in the same home, or for another home."""

import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import get_args

from msgspec import structs

from edgesv.augment.augmenter import pieces_of
from edgesv.blas import on_one_thread
from edgesv.enrolment.acoustics import acoustic_problems
from edgesv.enrolment.voiceprints import voiceprint_for
from edgesv.errors import EnrolmentError, StorageError
from edgesv.parallel import Progress, in_parallel, no_progress
from edgesv.speaker.embedding import same_model
from edgesv.store.archive import nested, read_model_file
from edgesv.store.bundle import Bundle
from edgesv.store.creation import UNCALIBRATED_WARNING, choose_models, write_models
from edgesv.store.download import confirm_model_file
from edgesv.store.files import held, move_up, storage_errors, sync
from edgesv.store.home import Home
from edgesv.store.people import Kind, Model, People, clean_name
from edgesv.store.profile import load_profile
from edgesv.store.recordings import unpacked_recording
from edgesv.store.site import Site
from edgesv.store.voices import less_voiceprint, parts_of, stored

NO_CONFIRM_MODEL = "none"
BATCH_PEOPLE = 16


@dataclass(frozen=True)
class Rebuilt:
    model_label: str
    without_voice: list[str]
    warnings: list[str]


def take_the_same_voiceprints(site: Site, other: Site) -> bool:
    if site.confirm and other.confirm and not same_model(site.confirm.fingerprint, other.confirm.fingerprint):
        return False
    return site.background_id == other.background_id and bool(site.confirm) == bool(other.confirm)


def remade(bundle: Bundle, name: str, models: Sequence[Model]) -> list[Model]:
    """Taught words suit any models. A voice that has no recording is dropped."""
    made = []
    for model in models:
        if model.kind in ("voice", "learnt") and not model.recording:
            continue
        notes, arrays = parts_of(model, name) if model.kind != "voice" else ({}, {})
        arrays = less_voiceprint(arrays)
        if model.recording:
            pieces = pieces_of(unpacked_recording(model.recording, name))
            voiceprint = voiceprint_for(bundle, pieces)
            arrays |= voiceprint if model.kind == "voice" else nested("voice", voiceprint)
            notes |= {"problems": acoustic_problems(pieces)} if model.kind == "voice" else {}
        made.append(stored(model.kind, arrays, model.speech_s, bundle.site, model.recording, **notes))
    return made


def _chosen(
    home: Home,
    old_site: Site,
    profile: str | Path | None,
    confirm_model: str | Path | None,
    background: Path | None,
    find_confirm_model: Callable[[str], Path],
) -> tuple[bytes, Bundle]:
    settings = load_profile(profile or home.profile_file)
    wanted = confirm_model or settings.confirm_model or (home.confirm_file if old_site.confirm else None)
    return choose_models(
        structs.replace(settings, confirm_model=None),
        None if wanted == NO_CONFIRM_MODEL else wanted,
        background or (None if profile else home.background_file),
        find_confirm_model,
    )


def _stage_people(staged: People, bundle: Bundle, progress: Progress) -> None:
    """A few people at a time, since recordings are large."""
    names = [person.name for person in staged.all()]
    for start in progress(range(0, len(names), BATCH_PEOPLE), "Rebuilding", -(-len(names) // BATCH_PEOPLE)):
        batch = [(name, staged.models_of(name)) for name in names[start : start + BATCH_PEOPLE]]
        made = in_parallel(lambda own: remade(bundle, *own), batch, "", no_progress)
        for (name, _), models in zip(batch, list(made), strict=True):
            staged.update(name, models, dropping=get_args(Kind))


def rebuild(
    home: Home,
    profile: str | Path | None = None,
    confirm_model: str | Path | None = None,
    background: Path | None = None,
    go_on: bool = False,
    find_confirm_model: Callable[[str], Path] = confirm_model_file,
    progress: Progress = no_progress,
) -> Rebuilt:
    """What is not given stays as it is, except that a `profile` brings its shipped background model."""
    with held(home.require().daemon_lock) as locked, home.people() as people, storage_errors(home.path):
        if not locked:
            raise StorageError(f"{home.path}: its daemon is running; stop it first (`sudo systemctl stop edgesv`)")
        old = Site.from_bytes(read_model_file(home.site_file), read_model_file(home.background_file), home.site_file)
        data, bundle = _chosen(home, old, profile, confirm_model, background, find_confirm_model)
        revision, is_same = people.revision, take_the_same_voiceprints(old, bundle.site)
        lacking = [person.name for person in people.all() if person.sittings and not (is_same or person.has_recordings)]
        if lacking and not go_on:
            raise EnrolmentError(
                f"nothing was changed, since no recordings are kept of {', '.join(lacking)}; have each run"
                " `edgesv-train enroll NAME --add --keep-recordings`, or use --go-on and enrol them afterwards"
            )
        thinned = [] if is_same else people.with_some_recordings_missing()
        # What `calibrate` measured can hold a threshold up for other models too, but cannot lower theirs.
        offset = old.offset if old.offset and not old.offset.lowered else None
        bundle = replace(bundle, site=old if is_same else replace(bundle.site, offset=offset))
        staged = Home(home.rebuilding_folder)
        shutil.rmtree(staged.path, ignore_errors=True)
        staged.path.mkdir(mode=0o700)
        try:
            write_models(staged, data, bundle)
            staged.people_file.touch(0o600)
            people.copy_to(staged.people_file)
            if not is_same:
                with People(staged.people_file) as copy:
                    _stage_people(copy, bundle, progress)
            with people.transaction():
                if people.revision != revision:
                    raise StorageError(
                        f"{home.path}: nothing was changed, since its people changed meanwhile; try again"
                    )
                staged.path.rename(home.rebuilt_folder)
                sync(home.path)
                move_up(home.rebuilt_folder)
        finally:
            shutil.rmtree(staged.path, ignore_errors=True)
        if not bundle.site.confirm:
            home.confirm_file.unlink(missing_ok=True)
    lost = [verb for verb, had in (("calibrate", old.offset), ("noise", old.noise)) if had and not is_same]
    warnings = [f"run `edgesv-train {verb}` again for these models" for verb in lost]
    warnings += [
        f"{name}: the speech of which no recording was kept is no longer in their voiceprint" for name in thinned
    ]
    if bundle.site.confirm and not bundle.site.confirm.calibration:
        warnings.append(UNCALIBRATED_WARNING)
    return Rebuilt(bundle.model_label, lacking, warnings)


@on_one_thread
def move_person(name: str, source: Home, target: Home, keep: bool = False) -> None:
    """Move `name`, with their words, hours and any recordings, from the `source` home to the `target`.

    With `keep`, they also stay in `source`; else they are erased there. Homes with different models need the person's
    recordings. If it raises, nobody has been erased.
    """
    name, bundle = clean_name(name), target.bundle()
    with source.people() as people:
        person, models = people.one(name), people.models_of(name)
    if not take_the_same_voiceprints(source.bundle().site, bundle.site):
        if not person.has_recordings:
            raise EnrolmentError(f"these homes have different models, and no recordings of {name} are kept")
        models = remade(bundle, name, models)
    with target.people() as people:
        people.create(name, models, person.consent_date, person.access, person.aids)
    if not keep:
        source.remove(name)
