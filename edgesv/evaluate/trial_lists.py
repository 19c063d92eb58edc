"""Read a list of trials, as VoxCeleb or Kaldi writes them."""

from collections.abc import Iterator
from pathlib import Path

from edgesv.audio.files import audio_files_in
from edgesv.errors import ConfigError
from edgesv.evaluate.protocol import Protocol, Test

LARGEST_LIST_BYTES = 2**28


def _rows(path: Path) -> Iterator[tuple[str, list[str]]]:
    """Where each line is, and its words."""
    try:
        if path.stat().st_size > LARGEST_LIST_BYTES:
            raise ConfigError(f"{path}: larger than {LARGEST_LIST_BYTES >> 20} MiB")
        lines = path.read_text("utf-8-sig").splitlines()
    except (OSError, UnicodeError) as error:
        raise ConfigError(f"{path}: cannot be read as UTF-8 text ({error})") from error
    for number, line in enumerate(lines, 1):
        if words := line.replace("\\", "/").split():
            yield f"{path}, line {number}", words


def _recordings_by_id(folder: Path) -> dict[str, list[Path]]:
    """A Kaldi data folder's utterances and speakers. In any other folder, files go by their paths and their stems."""
    found: dict[str, list[Path]] = {}
    if not (folder / "wav.scp").exists():
        for file in audio_files_in(folder):
            parts = file.relative_to(folder).with_suffix("").parts
            for name in {parts[-1], "/".join(parts), "-".join(parts)}:
                found.setdefault(name, []).append(file)
        return {name: files for name, files in found.items() if len(files) == 1}
    if (folder / "segments").exists():
        raise ConfigError(f"{folder / 'segments'}: not supported; cut the recordings into files")
    for where, (name, *words) in _rows(folder / "wav.scp"):
        if not words or words[-1].endswith("|"):
            raise ConfigError(f"{where}: expected an id and a file; commands are not run")
        found[name] = [folder / " ".join(words)]
    speakers: dict[str, list[Path]] = {}
    for _, (name, *speaker) in _rows(folder / "utt2spk") if (folder / "utt2spk").exists() else ():
        speakers.setdefault("".join(speaker), []).extend(found.get(name, []))
    return speakers | found


def list_protocol(folder: Path, path: Path) -> Protocol:
    """A test's speaker is the start of its name, up to a `/` or a `-`."""
    by_id, files = _recordings_by_id(folder), dict[str, list[Path]]()
    tests: dict[str, dict[str, bool]] = {}
    duplicates = 0
    for where, words in _rows(path):
        if len(words) == 3 and words[2] in ("target", "nontarget"):
            model, test, is_target = words[0], words[1], words[2] == "target"
        elif len(words) == 3 and words[0] in ("0", "1"):
            model, test, is_target = words[1], words[2], words[0] == "1"
        else:
            raise ConfigError(f"{where}: expected `1|0 ENROLMENT TEST`, or `ENROLMENT TEST target|nontarget`")
        for name in {model, test} - files.keys():
            files[name] = by_id.get(name) or [folder / name]
            if missing := [file for file in files[name] if not file.is_file()]:
                raise ConfigError(f"{where}: {missing[0]} does not exist, or more than one file goes by that name")
        if len(files[test]) > 1:
            raise ConfigError(f"{where}: {test} is a speaker, where one recording is expected")
        duplicates += model in tests.setdefault(test, {})
        if tests[test].setdefault(model, is_target) != is_target:
            raise ConfigError(f"{where}: an earlier line says the opposite of this trial")
    if {kind for against in tests.values() for kind in against.values()} != {True, False}:
        raise ConfigError(f"{path}: needs both target and stranger trials")
    models = {name: files[name] for against in tests.values() for name in against}
    found = [
        Test(files[name][0], name.replace("/", "-").split("-")[0], against, name) for name, against in tests.items()
    ]
    return Protocol(models, found, duplicates)
