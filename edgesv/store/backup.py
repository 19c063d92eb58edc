"""A whole home in one zip file."""

import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from edgesv.errors import EdgesvError, StorageError
from edgesv.store.bundle import Bundle
from edgesv.store.files import is_held, replacing, storage_errors
from edgesv.store.home import Home
from edgesv.store.prompts import stored_prompts

FORMAT_VERSION = 1
MANIFEST = "edgesv-backup.json"
LARGEST_BYTES = 8 * 2**30


class Manifest(msgspec.Struct):
    version: int


def _plain_files(home: Home) -> list[Path]:
    return [home.config_file, home.profile_file, home.background_file, home.site_file]


def _optional_files(home: Home) -> list[Path]:
    return [home.confirm_file, home.prompts_file]


def write_backup(home: Home, path: Path) -> None:
    """Consistent while the daemon runs. It takes the place of an older one only once it is known to restore whole."""
    home.refuse_as_output(path)
    with replacing(path) as scratch, tempfile.TemporaryDirectory(prefix=".", dir=path.parent) as folder:
        copy = Home(folder)
        for file in _plain_files(home) + [file for file in _optional_files(home) if file.exists()]:
            with storage_errors(file):
                shutil.copyfile(file, copy.path / file.name)
        for open_database in (home.people, home.log):
            with open_database() as database:
                database.copy_to(copy.path / database.path.name)
        with _problems_of(copy, f"{home.path}: not backed up"):
            (bundle := _checked(copy)).refuse_if_damaged()
        if not bundle.voices and _holds_people(path):
            raise StorageError(f"{path}: holds people, and this home has lost them all; restore it, or delete it first")
        with zipfile.ZipFile(scratch, "w", compresslevel=1, strict_timestamps=False) as archive:
            archive.writestr(MANIFEST, msgspec.json.encode(Manifest(FORMAT_VERSION)))
            for file in sorted(copy.path.iterdir()):
                archive.write(file, file.name, zipfile.ZIP_DEFLATED if file.suffix == ".db" else zipfile.ZIP_STORED)


def _holds_people(path: Path) -> bool:
    if not path.is_file():
        return False
    with tempfile.TemporaryDirectory(prefix=".", dir=path.parent) as folder, suppress(StorageError):
        _unpack(path, old := Home(folder))
        with old.people() as people:
            return any(people.models())
    return False


def _unpack(path: Path, into: Home) -> None:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > LARGEST_BYTES:
                raise StorageError(f"{path}: unpacks to more than {LARGEST_BYTES >> 30} GiB, which no home does")
            with archive.open(MANIFEST) as manifest:
                version = msgspec.json.decode(manifest.read(4096), type=Manifest).version
            if version != FORMAT_VERSION:
                raise StorageError(f"{path}: format version {version} needs a newer edgesv")
            optional = [file for file in _optional_files(into) if file.name in archive.namelist()]
            for file in (*_plain_files(into), into.people_file, into.log_file, *optional):
                with replacing(file) as scratch, archive.open(file.name) as source, scratch.open("wb") as target:
                    shutil.copyfileobj(source, target)
    except (
        zipfile.BadZipFile,
        zlib.error,
        msgspec.MsgspecError,
        KeyError,
        EOFError,
        RuntimeError,
        ValueError,
    ) as error:
        raise StorageError(f"{path}: damaged, or not an edgesv backup ({error})") from error


@contextmanager
def _problems_of(staged: Home, verdict: str) -> Iterator[None]:
    try:
        yield
    except EdgesvError as error:
        raise StorageError(f"{verdict}: {str(error).removeprefix(f'{staged.path}/')}") from error


def _checked(staged: Home) -> Bundle:
    for open_database in (staged.people, staged.log):
        with open_database() as database:
            database.check()
    with staged.people() as people:
        people.all()  # the bundle passes over the record of someone who has no voiceprint
    if staged.prompts_file.exists():
        stored_prompts(staged.prompts_file)
    return staged.bundle()


def restore_backup(home: Home, path: Path, replace: bool = False) -> Path | None:
    """Nothing changes until the whole file has been checked. Returns where a replaced home was put."""
    target = home.path.resolve()
    with storage_errors(target):
        occupied = target.exists() and any(target.iterdir())
        if occupied and not home.exists():
            raise StorageError(f"{home.path}: not empty, and not a home; choose another --home")
        if occupied and not replace:
            raise StorageError(f"{home.path}: already a home; use --replace to put the backup in its place")
        if occupied and is_held(home.daemon_lock):
            raise StorageError(f"{home.path}: its daemon is running; stop it first")
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".restoring-", dir=target.parent) as folder:
            staged = Home(Path(folder) / "home")
            staged.path.mkdir(mode=0o700)
            with storage_errors(path):
                _unpack(path, staged)
            with _problems_of(staged, f"{path}: cannot be restored"):
                _checked(staged)
            old = Path(tempfile.mkdtemp(prefix=f"{target.name}.replaced-", dir=target.parent)) if occupied else None
            if old:
                target.replace(old)
            staged.path.replace(target)
    return old
