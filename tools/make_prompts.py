"""Synthesise the digits that the door speaks. Piper often slurs a lone word, so a recogniser picks the clearest take.

pip install piper-tts huggingface_hub torch transformers && python tools/make_prompts.py
"""

from functools import partial

import numpy as np
import torch
from make_voices import DIGITS, speak
from transformers import Wav2Vec2ForCTC, Wav2Vec2Processor

from edgesv.augment.noises import coloured_noise
from edgesv.augment.scenes import scaled_noise
from edgesv.dialogue.sounds import Prompts
from edgesv.store.prompts import SHIPPED_PROMPTS, packed_prompts
from edgesv.units import RATE_HZ, Floats

RECOGNISER = "facebook/wav2vec2-base-960h"
SPELLINGS, SLOWNESSES = ("{}.", "{},", "{}!", "{}?"), (0.85, 0.95, 1.05, 1.15)
SNR_DB, NATS_PER_S = 12, 10  # the visitor waits for every tenth of a second

processor, model = Wav2Vec2Processor.from_pretrained(RECOGNISER), Wav2Vec2ForCTC.from_pretrained(RECOGNISER)


def cost(word: str, take: Floats) -> float:
    said, rng = Prompts([take]).say([0]), np.random.default_rng(0)
    scene = np.pad(said, RATE_HZ // 4)
    noisy = [scene + scaled_noise(coloured_noise(beta, len(scene), rng), said, SNR_DB) for beta in (1, 2)]
    heard = processor(noisy, sampling_rate=RATE_HZ, return_tensors="pt").input_values
    labels = torch.tensor([processor.tokenizer(word.upper()).input_ids] * len(noisy))
    with torch.no_grad():
        return float(model(heard, labels=labels).loss) / len(noisy) + NATS_PER_S * len(said) / RATE_HZ


def clearest(word: str) -> Floats:
    takes = [speak("cori", spelling.format(word), slowness) for spelling in SPELLINGS for slowness in SLOWNESSES]
    return min(takes, key=partial(cost, word))


if __name__ == "__main__":
    SHIPPED_PROMPTS.write_bytes(packed_prompts(list(map(clearest, DIGITS))))
