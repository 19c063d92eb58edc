"""A satellite and a stand-in speech-to-text service, around the installed `edgesv serve`."""

import asyncio
import socketserver
import subprocess
import threading
import time
from contextlib import contextmanager

import numpy as np
from helpers import BIN, RATE
from wyoming.asr import Transcribe, Transcript
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.client import AsyncClient
from wyoming.event import read_event, write_event
from wyoming.info import AsrProgram, Attribution, Info


class Recogniser(socketserver.ThreadingTCPServer):
    """It keeps what it is sent, and always hears `text`."""

    daemon_threads, request_queue_size, text = True, 64, "lights on"

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Request)
        self.uri, self.heard = f"tcp://127.0.0.1:{self.server_address[1]}", []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def stop(self):
        self.shutdown()
        self.server_close()


class _Request(socketserver.StreamRequestHandler):
    def handle(self):
        pcm, language = b"", None
        while event := read_event(self.rfile):
            pcm, language = pcm + (event.payload or b""), event.data.get("language", language)
            if event.type == "describe":
                program = AsrProgram("ears", Attribution("", ""), True, None, None, [], True)
                return write_event(Info(asr=[program]).event(), self.wfile)
            if event.type == "audio-stop":
                self.server.heard.append(np.frombuffer(pcm, "<i2") / 32768)
                return write_event(Transcript(self.server.text, language=language).event(), self.wfile)


@contextmanager
def serving(home, upstream_uri, *options):
    """Yields its address."""
    command = [BIN / "edgesv", "serve", "--uri", "tcp://127.0.0.1:0", "--upstream", upstream_uri, *options]
    with subprocess.Popen([*command, "--home", home.path], stderr=subprocess.PIPE, text=True) as server:
        try:
            yield server.stderr.readline().split()[-1]
        finally:
            server.terminate()
        assert "Traceback" not in server.stderr.read()


async def command(uri, wave, rate=RATE, pace=0):
    """The answer, and the seconds that it came after the audio stopped. A `pace` of 1 is real time."""
    pcm = (np.clip(wave, -1, 1) * 32767).astype("<i2")
    async with AsyncClient.from_uri(uri) as client:
        await client.write_event(Transcribe(language="sv").event())
        await client.write_event(AudioStart(rate, 2, 1).event())
        for at in range(0, len(pcm), 1024):
            await client.write_event(AudioChunk(rate, 2, 1, pcm[at : at + 1024].tobytes()).event())
            await asyncio.sleep(pace * 1024 / rate)
        stopped_s = time.perf_counter()
        await client.write_event(AudioStop().event())
        return await asyncio.wait_for(client.read_event(), 60), time.perf_counter() - stopped_s


def transcript(uri, wave, rate=RATE):
    answer, _ = asyncio.run(command(uri, wave, rate))
    assert answer.type == "transcript", answer
    return answer.data["text"]
