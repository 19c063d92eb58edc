import os
import shutil

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import pytest
from helpers import CAMPPLUS, CORPUS, anns_words, demo, digit, digits, need_shared, run, scene, write
from hypothesis import settings

from edgesv import Home, create_home, enroll
from edgesv.evaluate.synthetic import teach

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"nothing may skip in CI: {report.longrepr}"
    return report


@pytest.fixture(autouse=True)
def _away_from_the_real_home(tmp_path, monkeypatch):
    monkeypatch.setenv("EDGESV_HOME", str(tmp_path / "default-home"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


def _synthetic(path, **options):
    home = create_home(path, **options)
    enroll(home, "ann", [scene(1, demo("voice-a"))])
    enroll(home, "bob", [scene(1, demo("voice-b"))])
    return home


def _copied(home, tmp_path):
    return Home(shutil.copytree(home.path, tmp_path / "home"))


@pytest.fixture(scope="session")
def synthetic_home(tmp_path_factory):
    return _synthetic(tmp_path_factory.mktemp("synthetic") / "home")


@pytest.fixture(scope="session")
def talking_home(synthetic_home, tmp_path_factory):
    """ann has taught her digits and a passphrase."""
    teach(home := _copied(synthetic_home, tmp_path_factory.mktemp("talking")), "ann")
    return home


@pytest.fixture
def talking_home_copy(talking_home, tmp_path):
    return _copied(talking_home, tmp_path)


@pytest.fixture(scope="session")
def paper_home(tmp_path_factory):
    return _synthetic(tmp_path_factory.mktemp("paper") / "home", profile="paper")


@pytest.fixture(scope="session")
def bundle(synthetic_home):
    return synthetic_home.bundle()


@pytest.fixture
def home(synthetic_home, tmp_path):
    return _copied(synthetic_home, tmp_path)


@pytest.fixture(scope="session")
def member():
    return scene(2, anns_words(), 1.5)


@pytest.fixture(scope="session")
def stranger():
    return scene(2, demo("stranger"), 1.5)


@pytest.fixture(scope="session")
def member_file(member, tmp_path_factory):
    return write(tmp_path_factory.mktemp("audio") / "member.wav", member)


@pytest.fixture(scope="session")
def taught_home(tmp_path_factory):
    """With the confirm model: jackson and lucas, their digits, and jackson's passphrase, 8 1 5 3."""
    need_shared()
    folder = tmp_path_factory.mktemp("taught")
    home = create_home(folder / "home", confirm_model=CAMPPLUS)
    for who in ("jackson", "lucas"):
        enroll(home, who, [digit(who, value, take) for take in range(10) for value in range(10)])
        (folder / who).mkdir()
        for file in (CORPUS / "digits" / who).glob("?_0[012].flac"):
            shutil.copy(file, folder / who)
        run("edgesv-train", "words", who, "--from-dir", folder / who, home=home)
    takes = [write(folder / f"{take}.wav", scene(1, digits("jackson", (8, 1, 5, 3), take, 0), 1)) for take in range(3)]
    run("edgesv-train", "passphrase", "jackson", *takes, home=home)
    return home


@pytest.fixture
def confirm_home(taught_home, tmp_path):
    return _copied(taught_home, tmp_path)
