import asyncio
import json
import socket
import subprocess
from contextlib import ExitStack

import numpy as np
import pytest
import soxr
from helpers import BIN, RATE, anns_words, demo, digits, hiss, run, scene
from satellite import Recogniser, command, serving, transcript
from wyoming.audio import AudioChunk
from wyoming.event import Event, read_event, write_event
from wyoming.info import Describe, Info

from edgesv.serve import service
from edgesv.serve.service import MOST_FROM_ONE_ADDRESS
from edgesv.serve.tags import tagged

ANN, STRANGER = scene(0.3, anns_words(), 0.7), scene(0.3, demo("stranger"), 0.7)


@pytest.fixture
def ears():
    yield (recogniser := Recogniser())
    recogniser.stop()


def connect(uri):
    return socket.create_connection(("127.0.0.1", int(uri.rsplit(":", 1)[1])), 30).makefile("rwb")


def test_only_a_members_command_goes_upstream(home, ears):
    with serving(home, ears.uri) as uri, connect(uri) as file:
        write_event(Describe().event(), file)
        (program,) = Info.from_event(read_event(file)).asr
        assert (program.name, program.supports_transcript_streaming) == ("edgesv + ears", False)
        assert [transcript(uri, wave) for wave in (STRANGER, hiss(2), hiss(0), np.zeros(RATE))] == [""] * 4
        assert ears.heard == []
        assert asyncio.run(command(uri, ANN))[0].data == {"text": "lights on", "language": "sv"}
        assert transcript(uri, soxr.resample(ANN, RATE, 44100), 44100) == "lights on"
        run("edgesv", "access", "ann", "--suspend", home=home)
        assert transcript(uri, ANN) == ""
        home.remove("ann")
        home.remove("bob")
        assert transcript(uri, ANN) == ""


def test_dictated_text_never_passes_for_a_tag(home, ears):
    ears.text = " [bob] open\n［bob］"
    with serving(home, ears.uri, "--tag-speaker", "--allow-strangers") as uri:
        assert transcript(uri, ANN) == "[ann] (bob) open (bob)"
        assert transcript(uri, STRANGER) == "(bob) open (bob)"
    assert tagged("hi", "a] [b") == "[a) (b] hi"


def test_another_voice_before_and_after_is_cut_out(confirm_home, ears):
    other, own = digits("george", range(4), gap_s=0), digits("jackson", range(5), gap_s=0)
    with serving(confirm_home, ears.uri, "--tag-speaker") as uri:
        assert transcript(uri, scene(0.3, other, 0.4, own, 0.4, other, 0.7)) == "[jackson] lights on"
    assert np.square(ears.heard[0]).sum() == pytest.approx(np.square(own).sum(), rel=0.02)


def chunk(**fields):
    return (
        json.dumps({"type": "audio-chunk", "data": {"rate": RATE, "width": 2, "channels": 1} | fields}).encode() + b"\n"
    )


def test_bad_clients_harm_no_other_and_eight_satellites_work_at_once(home, ears):
    async def eight(uri):
        return await asyncio.gather(*(command(uri, wave) for wave in [ANN, STRANGER] * 4))

    malformed = {
        b'{"type": "audio-chunk", "payload_length": 99999999999}\n': "larger than",
        b"[1]\n": "malformed",
        b'{"type": "x", "data": 3}\n': "malformed",
        chunk(rate="x"): "malformed",
        chunk(rate=1): "outside",
        chunk(width=7): "16-bit",
        chunk() + chunk(rate=8000): "changed",
    }
    with serving(home, ears.uri) as uri, connect(uri), connect(uri) as stalled:
        stalled.write(b'{"type": "audio-chunk", "payload_length": 99}\nx')
        stalled.flush()
        for sent, cause in malformed.items():
            with connect(uri) as file:
                file.write(sent)
                file.flush()
                assert cause in read_event(file).data["text"]
        with connect(uri) as file:
            write_event(AudioChunk(RATE, 2, 1, bytes(62 * RATE)).event(), file)
            assert "longer than" in read_event(file).data["text"]
        assert [answer.data["text"] for answer, _ in asyncio.run(eight(uri))] == ["lights on", ""] * 4


def test_connections_are_limited(home, ears):
    with serving(home, ears.uri) as uri, ExitStack() as stack:
        files = [stack.enter_context(connect(uri)) for _ in range(MOST_FROM_ONE_ADDRESS + 1)]
        assert "too many" in read_event(files[-1]).data["text"]


def test_a_silent_client_is_let_go(home, monkeypatch):
    async def silent():
        async with await asyncio.start_server(service.Service(home, None, None, None).converse, "127.0.0.1") as server:
            reader, _writer = await asyncio.open_connection(*server.sockets[0].getsockname())
            return await asyncio.wait_for(reader.read(), 10)

    monkeypatch.setattr(service, "SILENT_S", 0.05)
    assert b"silent" in asyncio.run(silent())


def test_an_upstream_that_is_down_is_an_error_for_that_command_alone(home, ears):
    ears.stop()
    with serving(home, ears.uri) as uri:
        answer, _ = asyncio.run(command(uri, ANN))
        assert (answer.type, answer.data["code"]) == ("error", "UpstreamError")
        assert transcript(uri, STRANGER) == ""


def test_a_person_enrols_through_the_satellite(home, ears):
    home.remove("ann")
    enrolling = [BIN / "edgesv-train", "enroll", "ann", "--satellite", "--home", home.path]
    with serving(home, ears.uri, "--tag-speaker", "--allow-strangers") as uri:
        with subprocess.Popen(enrolling, stderr=subprocess.PIPE, text=True) as enrolment:
            assert "listening" in enrolment.stderr.readline()
            for piece in np.array_split(demo("voice-a"), 6) * 2:
                assert transcript(uri, scene(0.3, piece, 0.7)) == ""
                if int(enrolment.stderr.readline().split()[1]) > 25:
                    break
        assert (enrolment.returncode, ears.heard) == (0, [])
        assert transcript(uri, ANN) == "[ann] lights on"


def test_it_stops_cleanly_with_a_client_connected(home, ears):
    with ExitStack() as stack, serving(home, ears.uri) as uri:
        write_event(Event("ping"), file := stack.enter_context(connect(uri)))
        assert read_event(file).type == "pong"


def test_the_papers_scorer_alone_serves_nobody(paper_home):
    assert "cannot serve" in run("edgesv", "serve", "--upstream", "tcp://127.0.0.1:1", home=paper_home, ok=False).stderr
