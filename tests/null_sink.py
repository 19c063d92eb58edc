"""A real capture path with no hardware: a PulseAudio server of our own."""

import subprocess

import numpy as np
from helpers import RATE, hiss, wait_for, write
from scipy.signal import correlate

from edgesv.store.prompts import stored_prompts


class NullSink:
    """One sink is both the loudspeaker and what the microphone hears, so the door hears its own prompts."""

    def __init__(self, folder):
        self.folder, self.processes = folder, []
        self.environment = {
            "HOME": str(folder),
            "XDG_RUNTIME_DIR": str(folder),
            "PULSE_SERVER": f"unix:{folder}/p.sock",
        }
        self.hiss = write(folder / "hiss.wav", hiss(180))

    def start(self):
        socket = self.folder / "p.sock"
        server = ["pulseaudio", "-n", "--daemonize=no", "--exit-idle-time=-1", "--use-pid-file=no"]
        modules = [
            f"module-native-protocol-unix socket={socket} auth-anonymous=1",
            "module-null-sink sink_name=porch rate=48000",
        ]
        self.processes = [subprocess.Popen([*server, "-L", modules[0], "-L", modules[1]], stderr=subprocess.DEVNULL)]
        wait_for(
            lambda: not subprocess.run(["pactl", "set-default-source", "porch.monitor"], capture_output=True).returncode
        )
        self.processes.append(subprocess.Popen(["paplay", "--latency-msec=100", self.hiss], stderr=subprocess.DEVNULL))

    def kill(self):
        for process in self.processes:
            process.kill()
            process.wait()

    def saying(self, wave):
        return subprocess.Popen(["paplay", "--latency-msec=100", write(self.folder / "said.wav", wave)])

    def say(self, wave):
        assert self.saying(wave).wait() == 0

    def prompt_after(self, act):
        """The digits that the door speaks, by listening for each of its prompts."""
        command = ["parec", "--format=float32le", "--rate=16000", "--channels=1", "--latency-msec=50"]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as recorder:
            heard, found = np.frombuffer(recorder.stdout.read(4000), np.float32), {}
            act()
            while len(found) < 4:
                assert len(heard) < 20 * RATE, "no prompt came"
                heard = np.append(heard, np.frombuffer(recorder.stdout.read(4 * RATE), np.float32))
                for value in range(10):
                    prompt = stored_prompts().say([value])
                    energy = correlate(heard**2, np.ones(len(prompt)), "full") + 1e-3
                    match = correlate(heard, prompt, "full") / np.sqrt(energy * (prompt @ prompt))
                    if match.max() > 0.8:
                        found[value] = match.argmax()
            recorder.kill()
        return sorted(found, key=found.get)
