"""Train the shipped speech network on corpus/background and synthetic sounds, seeded. It needs PyTorch.

python tools/train_speech_net.py     # about 25 minutes on two cores, and 10 GB of memory
"""

from pathlib import Path

import numpy as np
import torch
from corpus import CORPUS
from scipy.ndimage import maximum_filter1d, minimum_filter1d
from torch.nn import functional
from torch_tdnn import TorchTdnn

from edgesv import read_audio
from edgesv.augment.channels import random_microphone
from edgesv.augment.events import random_events
from edgesv.augment.filters import in_room
from edgesv.augment.noises import babble, random_noise
from edgesv.augment.scenes import at_speed, impulse_response
from edgesv.cli.progress import progress
from edgesv.features.frontend import FrontEnd
from edgesv.parallel import in_parallel
from edgesv.store.archive import pack
from edgesv.units import HOP_SAMPLES
from edgesv.vad.speech_net import DELAY_FRAMES, FEATURES, FRAMES_PER_ROW, RESIDUAL_LAYERS, net_inputs

OUT = Path(__file__).resolve().parents[1] / "edgesv" / "data" / "speech_net.npz"
SCENES, FRAMES, EPOCHS, BATCH, WIDTH = 50_000, 800, 16, 32, 48
SAMPLES = FRAMES * HOP_SAMPLES
FRONT_END = FrontEnd(FEATURES)
VOICES = [read_audio(file) for file in sorted(CORPUS.glob("background/*/*.opus"))]
CROWD = [voice[:SAMPLES] for voice in VOICES]


def talk(rng):
    """One voice in runs or in single words, at unit power, and which frames it fills."""
    voice = VOICES[rng.integers(len(VOICES))]
    voice = at_speed(
        voice[rng.integers(max(1, len(voice) - 150_000)) :][:150_000], rng.choice([1, rng.uniform(0.8, 1.2)])
    )
    power = FRONT_END.bands(voice)[:, 2:80].sum(axis=1)
    loud = power > max(np.quantile(power, 0.95) / 400, np.quantile(power, 0.05) * 4)
    wave, spoken = np.zeros(SAMPLES, np.float32), np.zeros(FRAMES, bool)
    lengths, gaps = ((25, 80), (0, 100)) if rng.random() < 0.4 else ((60, 450), (50, 400))
    at, used = rng.integers(400) * (rng.random() < 0.75), 0
    while at < FRAMES - 20 and used < len(loud) - 20:
        count = min(rng.integers(*lengths), FRAMES - at, len(loud) - used)
        ramp = np.arange(count * HOP_SAMPLES) / 300
        fade = np.minimum(1, np.minimum(ramp, ramp[::-1]))
        wave[at * HOP_SAMPLES :][: len(ramp)] = voice[used * HOP_SAMPLES :][: len(ramp)] * fade
        spoken[at : at + count] = loud[used : used + count]
        at, used = at + count + rng.integers(*gaps), used + count
    return wave / (wave[spoken.repeat(HOP_SAMPLES)].std() if spoken.any() else 1), spoken


def scene(number):
    rng = np.random.default_rng(number)
    speech, spoken = talk(rng) if rng.random() < 0.75 else (np.zeros(SAMPLES, np.float32), np.zeros(FRAMES, bool))
    room = impulse_response(np.exp(rng.uniform(np.log(0.1), np.log(1.2))), rng.uniform(-8, 16), rng)
    noise = babble(SAMPLES, CROWD, rng) if rng.random() < 0.18 else random_noise(SAMPLES, rng, CROWD)
    if rng.random() < 0.3:
        other = random_noise(SAMPLES, rng) * noise.std() * 10 ** (rng.uniform(-12, 12) / 20)
        noise = np.where((np.arange(SAMPLES) < rng.integers(SAMPLES)) ^ (rng.random() < 0.5), noise, other)
    snr_db = rng.uniform(*[(-4, 12), (0, 25), (10, 50)][rng.integers(3)])
    wave = in_room(speech, room / np.linalg.norm(room)) + noise / noise.std() * 10 ** (-snr_db / 20)
    if rng.random() < (0.3 if spoken.any() else 0.8):
        squeal = np.resize(at_speed(VOICES[rng.integers(len(VOICES))], rng.uniform(2.6, 6)), SAMPLES)
        sound = random_events(SAMPLES, rng) if rng.random() < 0.9 else squeal
        sound = in_room(sound, room) if rng.random() < 0.6 else sound
        wave += sound / (sound.std() + 1e-9) * 10 ** (-rng.uniform(3 if spoken.any() else -5, 20) / 20)
    wave = random_microphone(rng)(wave.astype(np.float32))
    if rng.random() < 0.06:  # a noise gate
        level = maximum_filter1d(wave.reshape(-1, HOP_SAMPLES).var(axis=1), rng.integers(3, 20))
        wave *= (level > np.quantile(level, rng.uniform(0.2, 0.6))).repeat(HOP_SAMPLES)
    inputs = net_inputs(FRONT_END.bands(wave.astype(np.float32)))
    bridged = minimum_filter1d(maximum_filter1d(spoken, 15), 11)
    return inputs.astype(np.float16), bridged[1::FRAMES_PER_ROW][: len(inputs)]


def main():
    inputs, labels = (
        torch.from_numpy(np.stack(part))
        for part in zip(*in_parallel(scene, range(SCENES), "Scenes", progress), strict=True)
    )
    torch.manual_seed(0)
    net, steps, delay = (
        TorchTdnn(FEATURES.filters, WIDTH, RESIDUAL_LAYERS, 1),
        SCENES // BATCH,
        DELAY_FRAMES // FRAMES_PER_ROW,
    )
    optimiser = torch.optim.AdamW(net.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, total_steps=EPOCHS * steps, pct_start=0.1)
    for _ in progress(range(EPOCHS), "Training", EPOCHS):
        for batch in torch.randperm(SCENES)[: steps * BATCH].reshape(steps, BATCH):
            logits = net(inputs[batch])[..., 0]
            optimiser.zero_grad()
            functional.binary_cross_entropy_with_logits(logits[:, delay:], labels[batch, :-delay].float()).backward()
            optimiser.step()
            schedule.step()
    OUT.write_bytes(pack("speech network", {}, net.compiled().to_arrays()))


if __name__ == "__main__":
    main()
