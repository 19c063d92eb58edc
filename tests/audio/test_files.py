import os
import struct
import subprocess
import threading

import numpy as np
import pytest
import soxr
from helpers import RATE, accepted, demo, hiss, need_program, write

from edgesv import read_audio, stream_audio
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
    "loud hiss on the left": ("a.wav", RATE, None, lambda wave: np.c_[hiss(len(wave) / RATE, 0.2), wave]),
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


@pytest.mark.parametrize(
    "written",
    ["-q:a 4 -f mp3 -", "-f flac -", "-f wav -", "-rf64 always -f wav -", "-f adts -", "-f webm -", "-y -f ipod FILE"],
)
def test_what_pipes_phones_and_browsers_write_is_read_whole(member, member_file, tmp_path, written):
    command = [need_program("ffmpeg"), "-i", member_file, *written.replace("FILE", str(tmp_path / "a")).split()]
    if piped := subprocess.run(command, capture_output=True, check=True).stdout:
        (tmp_path / "a").write_bytes(piped)
    assert 0 <= len(read_audio(tmp_path / "a")) - len(member) < 0.2 * RATE


@pytest.mark.parametrize(
    "change",
    [lambda wav: wav[:40] + bytes(4) + wav[44:], lambda wav: wav + b"LIST" + struct.pack("<I", 4000) + b"x" * 4000],
    ids=["a data size of 0", "tags at the end"],
)
def test_a_wav_gives_its_samples_and_no_more(member_file, tmp_path, change):
    (tmp_path / "a.wav").write_bytes(change(member_file.read_bytes()))
    assert np.array_equal(read_audio(tmp_path / "a.wav"), read_audio(member_file))


def test_a_pipe_is_read_as_it_comes_and_past_the_length_in_its_header(member_file, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    wav, first_came = member_file.read_bytes(), threading.Event()

    def feed():
        with pipe.open("wb", 0) as file:
            file.write(wav[:40] + struct.pack("<I", 2000) + wav[44:100044])
            if first_came.wait(20):
                file.write(wav[100044:])

    threading.Thread(target=feed, daemon=True).start()
    chunks = [(first_came.set(), chunk)[1] for chunk in stream_audio(pipe)]
    assert np.array_equal(np.concatenate(chunks), read_audio(member_file))


def test_a_playlist_opens_no_other_file(member_file, tmp_path, monkeypatch):
    monkeypatch.chdir(member_file.parent)
    (playlist := member_file.with_name("list.wav")).write_text(f"ffconcat version 1.0\nfile {member_file.name}\n")
    with pytest.raises(AudioError, match="not WAV"):
        read_audio(playlist)


def test_a_short_clip_that_is_all_speech_gets_a_score(bundle):
    scores = bundle.score([demo("voice-a")[round(0.2 * RATE) : RATE]])
    assert scores["ann"] > scores["bob"]
    assert bundle.score([hiss(0.8, 0.1)]) is None
