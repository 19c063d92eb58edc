import numpy as np
import pytest
import soxr
from helpers import RATE, accepted, write

from edgesv import read_audio
from edgesv.audio.files import audio_files_in
from edgesv.errors import AudioError

RECORDINGS = {
    "8 bits": ("a.wav", RATE, "PCM_U8", lambda wave: 1.9 * wave),
    "24 bits at 48 kHz": ("a.wav", 48000, "PCM_24", None),
    "32 bits at 192 kHz": ("a.wav", 192000, "PCM_32", None),
    "float at 44.1 kHz": ("a.wav", 44100, "FLOAT", None),
    "flac": ("a.flac", 22050, None, None),
    "ogg": ("a.ogg", RATE, None, None),
    "mp3": ("a.mp3", 44100, None, None),
    "stereo": ("a.wav", RATE, None, lambda wave: np.c_[wave, wave]),
    "dead first channel": ("a.wav", RATE, None, lambda wave: np.c_[0 * wave + 0.3, wave]),
    "inverted channel": ("a.wav", RATE, None, lambda wave: np.c_[wave, -wave]),
    "padded with zeros": ("a.wav", RATE, None, lambda wave: np.pad(wave, 3 * RATE + 77)),
    "quiet": ("a.wav", RATE, "FLOAT", lambda wave: wave / 1000),
    "loud": ("a.wav", RATE, "FLOAT", lambda wave: wave * 30000),
    "dc offset": ("a.wav", RATE, None, lambda wave: wave + 0.3),
}


@pytest.mark.parametrize(("name", "rate", "subtype", "change"), RECORDINGS.values(), ids=RECORDINGS)
def test_a_member_gets_in_however_they_were_recorded(bundle, member, tmp_path, name, rate, subtype, change):
    wave = soxr.resample(member, RATE, rate)
    path = write(tmp_path / name, change(wave) if change else wave, rate, subtype=subtype)
    assert accepted(bundle.verifier(), read_audio(path)) == ["ann"]


def test_telephone_speech_still_scores_highest_for_its_speaker(bundle, member, tmp_path):
    scores = bundle.score([read_audio(write(tmp_path / "a.wav", soxr.resample(member, RATE, 8000), 8000))])
    assert scores["ann"] > scores["bob"]


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: None, "No such file"),
        (lambda path: path.mkdir(), "Is a directory"),
        (lambda path: path.touch(), "empty"),
        (lambda path: path.write_text("not audio at all"), "not WAV"),
        (lambda path: write(path, np.zeros(0)), "no samples"),
        (lambda path: write(path, np.full(99, np.nan), subtype="FLOAT"), "not numbers"),
        (lambda path: write(path, np.zeros(99), 100), "100 Hz"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, make, cause):
    make(tmp_path / "bad.wav")
    with pytest.raises(AudioError, match=rf"bad\.wav.*{cause}"):
        read_audio(tmp_path / "bad.wav")


def test_stray_files_in_a_folder_are_passed_over(tmp_path):
    for name in ("a.WAV", "notes.txt", "._a.wav", ".DS_Store", "b.flac"):
        (tmp_path / name).touch()
    assert [path.name for path in audio_files_in(tmp_path)] == ["a.WAV", "b.flac"]
