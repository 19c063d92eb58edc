import re
import subprocess
import sys
from dataclasses import replace

import numpy as np
import onnx
import pytest
from helpers import CORPUS, ROOT, need_shared, run, scene
from msgspec import structs

from edgesv import read_audio


@pytest.fixture(params=["synthetic_home", "paper_home"])
def any_home(request):
    return request.getfixturevalue(request.param)


def assert_engines_agree(home, streams):
    ours = home.bundle()
    theirs = replace(ours, profile=structs.replace(ours.profile, engine="onnx"))
    for stream in streams:
        expected, found = (list(bundle.verifier().decisions([stream])) for bundle in (ours, theirs))
        assert expected
        assert [(one.end_s, one.outcome, one.speaker) for one in found] == [
            (one.end_s, one.outcome, one.speaker) for one in expected
        ]
        assert [one.score for one in found] == pytest.approx([one.score for one in expected], abs=0.02)


def test_both_engines_decide_alike(any_home, member, stranger):
    assert_engines_agree(any_home, [member, stranger, np.pad(member, 20000)])


def test_both_engines_decide_alike_on_real_speech(any_home):
    need_shared()
    assert_engines_agree(
        any_home, [scene(1, read_audio(file)) for file in sorted(CORPUS.glob("eval/*/same/00.flac"))[::4]]
    )


def test_the_documented_example_streams_through_the_export(any_home, member, member_file, tmp_path):
    run("edgesv-train", "export", tmp_path / "door.onnx", home=any_home)
    model = onnx.load(tmp_path / "door.onnx")
    onnx.checker.check_model(model, full_check=True)
    assert {node.domain for node in model.graph.node} == {""}
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "export.md").read_text(), re.DOTALL)
    assert "edgesv" not in example
    (tmp_path / "visitor.wav").write_bytes(member_file.read_bytes())
    done = subprocess.run([sys.executable, "-c", example], cwd=tmp_path, capture_output=True, text=True, check=True)
    name, score = done.stdout.splitlines()[-1].split()
    assert name == "ann"
    assert float(score) == pytest.approx(any_home.bundle().score([member])["ann"], rel=0.25)
