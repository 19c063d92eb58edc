import inspect
import logging
import re
import shutil

import numpy as np
import pytest
import soxr
from helpers import CAMPPLUS, CORPUS, RATE, ROOT, demo, hiss, need_shared, rows, run, write

import edgesv
from edgesv.errors import AudioError

FORMS = {
    "path": lambda wave, folder: (str(write(folder / "a.wav", wave)), {}),
    "array at 48 kHz": lambda wave, _: (soxr.resample(wave, RATE, 48000), {"sample_rate": 48000}),
    "PCM bytes": lambda wave, _: ((wave * 32767).astype("<i2").tobytes(), {}),
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_audio_goes_in_in_any_form(form, member, tmp_path):
    home, (talk, rate) = edgesv.create_home(tmp_path / "home"), form(demo("voice-a"), tmp_path / "talk")
    edgesv.enroll(home, "ann", talk, **rate)
    heard, _ = form(member, tmp_path)
    assert [decision.speaker for decision in home.verifier(**rate).decisions(heard)] == ["ann"]
    assert home.bundle().score(heard, **rate)["ann"] == pytest.approx(home.bundle().score([member])["ann"], abs=0.5)
    assert edgesv.compare(talk, heard, None, **rate).same_speaker


def test_bytes_may_be_cut_within_a_sample(bundle, member):
    pcm, verifier = (member * 32767).astype("<i2").tobytes(), bundle.verifier()
    found = [one for at in range(0, len(pcm), 999) for one in verifier.process(pcm[at : at + 999])]
    assert found + verifier.flush() == list(bundle.verifier().decisions(pcm))


def test_two_clips_are_compared_with_no_home(member_file):
    need_shared()
    one, again, other = (
        CORPUS / "eval" / name for name in ("ls116/same/00.flac", "ls116/same/01.flac", "ls84/same/00.flac")
    )
    verdicts = [
        rows(run("edgesv", "compare", one, clip, "--confirm-model", CAMPPLUS, "--json"))[0] for clip in (again, other)
    ]
    assert [row["same_speaker"] for row in verdicts] == [True, False]
    vectors = [edgesv.embed(clip, CAMPPLUS) for clip in (one, again, other)]
    assert np.linalg.norm(vectors[0]) == pytest.approx(1)
    assert vectors[0] @ vectors[1] > vectors[0] @ vectors[2] + 0.3
    with pytest.raises(AudioError, match="too little"):
        edgesv.compare(one, hiss(3), CAMPPLUS)


@pytest.mark.parametrize("name", edgesv.__all__)
def test_every_public_name_says_what_it_and_its_parameters_are(name):
    thing = getattr(edgesv, name)
    assert thing.__doc__ and not thing.__doc__.startswith(f"{name}(")
    if inspect.isfunction(thing):
        assert [one for one in inspect.signature(thing).parameters if f"`{one}`" not in thing.__doc__] == []


def test_the_library_reports_through_logging_and_commands_only_when_asked(home, member_file, caplog):
    with caplog.at_level(logging.DEBUG, "edgesv"):
        list(home.verifier().decisions(member_file))
    assert "threshold" in caplog.text
    assert run("edgesv", "replay", member_file, home=home).stderr == ""
    assert "threshold" in run("edgesv", "replay", member_file, "--verbose", home=home).stderr


def test_the_manuals_examples_run(member_file, tmp_path, monkeypatch, capsys):
    need_shared()
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "ann.wav", demo("voice-a"))
    shutil.copy(member_file, "visitor.wav")
    names = {"blocks": edgesv.stream_audio("visitor.wav"), "play": print}
    for example in re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "api.md").read_text(), re.DOTALL):
        exec(example.replace('confirm_model="campplus"', f"confirm_model={str(CAMPPLUS)!r}"), names)
    assert "accept Ann" in capsys.readouterr().out
