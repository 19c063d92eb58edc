import os
import random
import subprocess
import sys
from dataclasses import replace
from functools import partial

import numpy as np
import onnx
import pytest
from helpers import CAMPPLUS, CORPUS, accepted, demo, need_shared, outcomes, run, scene

from edgesv import create_home, enroll, read_audio
from edgesv.decision.calibration import StrangerTail, calibration_from_tail
from edgesv.errors import ModelError
from edgesv.evaluate.porch import visit
from edgesv.evaluate.synthetic import passphrase, spoken_digits, teach
from edgesv.features.fbank import kaldi_fbank
from edgesv.graph.builder import Graph
from edgesv.speaker.embedding import EmbeddingModel


def toy_model(path, **metadata):
    """Its embedding is the mean of its input, so the front end shows through."""
    graph = Graph()
    mean = graph.input("feats", ["n", "t", 80]).reduce("Mean", 1).reshape(-1, 80)
    model = graph.model({"embs": (mean, ["n", 80])})
    onnx.helper.set_model_props(model, {"framework": "3d-speaker", "sample_rate": "16000", **metadata})
    onnx.save(model, path)
    return path


def test_the_front_end_follows_the_metadata(tmp_path):
    speech = scene(demo("member"))
    wespeaker = EmbeddingModel(toy_model(tmp_path / "a.onnx", framework="wespeaker", normalize_samples="0"))
    as_trained = kaldi_fbank(speech * 32768, 80, "hamming")
    assert np.allclose(wespeaker.features(speech), as_trained - as_trained.mean(axis=0))
    centred = EmbeddingModel(toy_model(tmp_path / "b.onnx", feature_normalize_type="global-mean"))
    assert np.allclose(centred.features(speech).mean(axis=0), 0, atol=1e-3)


@pytest.mark.parametrize("metadata", [{"framework": "nemo"}, {"sample_rate": "8000"}, {"feature_normalize_type": "x"}])
def test_a_model_of_another_kind_is_refused(tmp_path, metadata):
    with pytest.raises(ModelError, match=r"a\.onnx"):
        EmbeddingModel(toy_model(tmp_path / "a.onnx", **metadata))


def test_an_unknown_model_opens_nothing(tmp_path, member):
    home = create_home(tmp_path / "home", confirm_model=toy_model(tmp_path / "a.onnx"))
    enroll(home, "ann", [demo("voice-a")])
    (decision,) = home.verifier().decisions([member])
    assert decision.outcome == "reject"
    assert "calibrate" in decision.reason


def test_another_export_of_a_known_model_is_recognised(tmp_path, member, stranger):
    need_shared()
    model = onnx.load(CAMPPLUS)
    model.doc_string = "other bytes"
    onnx.save(model, tmp_path / "other.onnx")
    home = create_home(tmp_path / "home", confirm_model=tmp_path / "other.onnx")
    enroll(home, "ann", [demo("voice-a")])
    assert accepted(home.verifier(), member) == ["ann"]
    assert outcomes(home.verifier(), stranger) == [("reject", None)]


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [(os.remove, "missing"), (lambda path: os.truncate(path, 9999), "damaged"), (toy_model, "not the confirm model")],
)
def test_a_home_never_falls_back_to_mixtures(confirm_home, spoil, cause):
    spoil(confirm_home.confirm_file)
    with pytest.raises(ModelError, match=cause):
        confirm_home.verifier()


def test_onnxruntime_is_told_to_send_no_telemetry_before_it_loads(tmp_path):
    # A stand-in, so that a failure of this test sends nothing.
    (tmp_path / "onnxruntime.py").write_text("import os; print(os.environ.get('ORT_DISABLE_TELEMETRY')); os._exit(0)")
    script = "from edgesv.speaker.runtime import open_session; open_session(b'')"
    done = subprocess.run([sys.executable, "-uc", script], cwd=tmp_path, env={}, capture_output=True, text=True)
    assert done.stdout == "1\n"


def test_calibrate_gives_an_unknown_model_a_threshold(tmp_path):
    need_shared()
    home = create_home(tmp_path / "home", confirm_model=toy_model(tmp_path / "a.onnx"))
    enroll(home, "ann", [demo("voice-a")])
    others = sorted(CORPUS.glob("eval/*/same/0[01].flac"))
    run("edgesv-train", "calibrate", *others, "--false-accept-percent", 5, home=home)
    bundle = home.bundle()
    assert bundle.backend.is_calibrated
    assert sum(bool(accepted(bundle.verifier(), read_audio(file))) for file in others) <= 0.05 * len(others)


def test_a_wespeaker_home_keeps_the_front_end_that_its_voiceprints_were_made_with(tmp_path):
    home = create_home(tmp_path / "home", confirm_model=toy_model(tmp_path / "a.onnx"))
    speech = scene(demo("member"))
    before = home.bundle().confirm_model.features(speech)
    toy_model(home.confirm_file, framework="wespeaker")  # 0.1.0 gave both frameworks that one front end
    assert np.array_equal(home.bundle().confirm_model.features(speech), before)


def test_a_whole_visit_goes_through_a_confirm_model(tmp_path):
    """The toy's embedding is a long-term spectrum, which tells the two synthetic voices apart."""
    graph = Graph()
    features = graph.input("feats", ["n", "t", 80])
    shape = (features * features).reduce("Mean", 1).reshape(-1, 80)
    model = graph.model({"embs": (shape - shape.reduce("Mean", 1), ["n", 80])})
    onnx.helper.set_model_props(model, {"framework": "wespeaker", "sample_rate": "16000"})
    onnx.save(model, tmp_path / "toy.onnx")
    home = create_home(tmp_path / "home", confirm_model=tmp_path / "toy.onnx")
    enroll(home, "ann", demo("voice-a"))
    teach(home, "ann")
    bundle = home.bundle()
    own, other = (bundle.score(scene(2, spoken_digits(range(10), voice), 1))["ann"] for voice in ("voice-a", "voice-b"))
    tail = StrangerTail(
        [0.5, 0.01, 0.001], np.linspace(other - (own - other) / 3, other + (own - other) / 4, 3).tolist()
    )
    fit = replace(bundle.site.confirm, calibration=calibration_from_tail(tail, "confirm"))
    home.site_file.write_bytes(replace(bundle.site, confirm=fit).to_bytes())
    (door := home.dialogue()).chance = random.Random(0)
    ends = [
        list(visit(door, passphrase(), partial(spoken_digits, voice=voice), scene(10)))[-1][1]
        for voice in ("voice-a", "voice-b")
    ]
    assert [event.speaker for event in ends] == ["ann", None]
