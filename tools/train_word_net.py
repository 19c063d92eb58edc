"""Train the shipped word networks on corpus/background and synthetic sounds, seeded. It needs PyTorch.

python tools/train_word_net.py     # about 15 minutes

Each row of a noisy scene must pick out its own moment of a clean copy, which is distorted as another take would be.
"""

import numpy as np
import torch
from corpus import CORPUS
from torch.nn import functional
from torch_tdnn import TorchTdnn

from edgesv import read_audio
from edgesv.augment.doors import random_door
from edgesv.augment.filters import filtered, in_room, random_equaliser
from edgesv.augment.noises import random_noise
from edgesv.augment.scenes import at_speed
from edgesv.cli.progress import progress
from edgesv.features.frontend import FrontEnd
from edgesv.parallel import in_parallel
from edgesv.store.archive import nested, pack
from edgesv.store.shipped import DATA
from edgesv.units import RATE_HZ
from edgesv.vad.speech_net import FEATURES
from edgesv.words.rows import Pooling, speech_level
from edgesv.words.word_net import BANDS, FLOOR_SHARE, HEARD_DELAY_ROWS, TAKE_DELAY_ROWS, heard_inputs, take_inputs

SCENES, ROWS, STEPS, BATCH, VECTOR = 6000, 400, 9000, 16, 48
COMMON_SOUNDS = 512
SAMPLES, LEAD = (ROWS + 3) * RATE_HZ // 50, RATE_HZ
FRONT_END, POOLING = FrontEnd(FEATURES), Pooling(FEATURES)
VOICES = [read_audio(file) for file in sorted(CORPUS.glob("background/*/*.opus"))]


def talk(rng):
    """One voice, running on or cut into words."""
    voice = VOICES[rng.integers(len(VOICES))]
    voice = at_speed(np.resize(np.roll(voice, rng.integers(len(voice))), 2 * SAMPLES), rng.uniform(0.8, 1.15))
    if rng.random() < 0.6:
        words = np.split(voice, np.cumsum(rng.integers(5000, 12000, 15)))[:-1]
        ramps = (np.arange(len(word), dtype=np.float32) / 500 for word in words)
        faded = (
            word * np.minimum(1, np.minimum(ramp, ramp[::-1] / 3)) for word, ramp in zip(words, ramps, strict=True)
        )
        voice = np.concatenate([np.pad(word, (0, rng.integers(5000))) for word in faded])
    return np.resize(voice / voice.std(), SAMPLES)


def scene(number):
    rng = np.random.default_rng(number)
    door, speech = random_door(rng), talk(rng)
    noise = random_noise(LEAD + SAMPLES, rng, VOICES) * 10 ** (-rng.uniform(*[(-3, 12), (8, 40)][number % 3 == 0]) / 20)
    if rng.random() < 0.2:
        noise = noise / 4 + np.pad(talk(rng), (LEAD, 0)) * 10 ** (-rng.uniform(5, 20) / 20)
    placed = in_room(speech, door.positions[rng.integers(3)])
    air = noise + np.pad(placed / placed.std(), (LEAD, 0))
    heard = POOLING.rows(FRONT_END.bands(door.microphone(air.astype(np.float32))))
    near = in_room(speech, door.positions[0]) if rng.random() < 0.8 else speech
    take = POOLING.rows(FRONT_END.bands(door.microphone(filtered(near, random_equaliser(1.5, rng)))))[:ROWS]
    inputs = heard_inputs(heard[50:][:ROWS], heard[:45].mean(axis=0))
    return inputs.astype(np.float16), np.log(take / speech_level(take) + 1e-9).astype(np.float16)


def wander(rows: int, bands: int, spread: float) -> torch.Tensor:
    """A smooth random field over a batch of takes, with a knot every so many rows and bands."""
    knots = spread * torch.randn(BATCH, 1, ROWS // rows + 1, BANDS // bands + 1)
    return functional.interpolate(knots, (ROWS, BANDS), mode="bilinear", align_corners=True)[:, 0]


def said_again(takes: torch.Tensor) -> torch.Tensor:
    """The network's inputs for another take: its timing, formants and loudness all differ a little."""
    across, along = torch.linspace(-1, 1, BANDS), torch.linspace(-1, 1, ROWS)[:, None]
    grid = torch.stack([across + wander(8, 6, 0.04), along + wander(4, 99, 1 / ROWS)], dim=-1)
    warped = functional.grid_sample(takes[:, None], grid, padding_mode="border", align_corners=True)[:, 0]
    varied = warped + wander(25, 99, 0.8) + wander(5, 99, 0.6) + wander(8, 5, 0.8) + wander(2, 2, 0.45)
    return 0.3 * torch.log1p(varied.exp() / FLOOR_SHARE)


def main(scenes) -> None:
    heard, takes = (torch.from_numpy(np.stack(part)) for part in zip(*scenes, strict=True))
    torch.manual_seed(0)
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    nets = {"heard": TorchTdnn(2 * BANDS + 1, 96, 4, VECTOR), "take": TorchTdnn(BANDS, 64, 1, VECTOR)}
    weights, biases = ([one for net in nets.values() for one in net.parameters() if one.ndim == n] for n in (2, 1))
    optimisers = torch.optim.Muon(weights, 0.01, weight_decay=0.02), torch.optim.AdamW(biases, 4e-3)
    schedules = [torch.optim.lr_scheduler.LinearLR(one, 1, 0.01, STEPS) for one in optimisers]
    for _ in progress(range(STEPS), "Training", STEPS):
        batch = torch.randint(len(heard), (BATCH,))
        left = nets["heard"](heard[batch])[:, HEARD_DELAY_ROWS:]
        right = nets["take"](said_again(takes[batch].float()))[:, TAKE_DELAY_ROWS:][:, : left.shape[1]]
        loss = -(left @ right.mT).log_softmax(dim=2).diagonal(dim1=1, dim2=2).mean()
        loss.backward()
        for optimiser, schedule in zip(optimisers, schedules, strict=True):
            optimiser.step()
            optimiser.zero_grad()
            schedule.step()
    arrays = {key: one for name, net in nets.items() for key, one in nested(name, net.compiled().to_arrays()).items()}
    middles = (take_inputs(take[ROWS // 2 - 8 : ROWS // 2].numpy()) for take in takes[:COMMON_SOUNDS])
    compiled = nets["take"].compiled()
    arrays["common_sounds"] = np.array([compiled(rows)[-1] for rows in middles], np.float16)
    (DATA / "word_net.npz").write_bytes(pack("word network", {}, arrays))
    print(f"The last loss was {loss.item():.2f} nats.")


if __name__ == "__main__":
    main(in_parallel(scene, range(SCENES), "Scenes", progress))
