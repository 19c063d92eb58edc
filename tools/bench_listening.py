"""What pH is worth to the max rule, in finding speech and in telling it from other sounds. It takes a few minutes.

python tools/bench_listening.py
"""

from collections.abc import Sequence

import numpy as np
from corpus import CORPUS, yardstick

from edgesv.augment.augmenter import Augmenter
from edgesv.augment.scenes import LEAD_SAMPLES, in_noise
from edgesv.cli.progress import progress
from edgesv.features.listening import CEPSTRA
from edgesv.store.profile import load_profile
from edgesv.train.detector import train_detector
from edgesv.train.speakers import Speakers
from edgesv.units import RATE_HZ, Floats
from edgesv.vad.frame_processor import FrameProcessor
from edgesv.vad.utterance import bursts_of

scenes, measure = yardstick("scenes"), yardstick("measure")
CLIP_SAMPLES, LOUD_SHARE = 3 * RATE_HZ, 0.01
NOISES = list(scenes.sounds(CORPUS / "noise").values())
SPEECH = [clip[:CLIP_SAMPLES] for _, clip in scenes.clips(CORPUS / "eval", "cross")]
SOUNDS = [
    np.resize(np.roll(sound, -at * CLIP_SAMPLES), CLIP_SAMPLES)
    for sound in scenes.sounds(CORPUS / "ambient").values()
    for at in range(20)
]


def burst_llrs(augmenter: Augmenter, clips: Sequence[Floats], snrs_db: Sequence[float]) -> Floats:
    """The max rule's mean LLR over each 100 ms in which a clip is loud, in recorded noise."""
    rng, processor, found = np.random.default_rng(0), augmenter.frame_processor, []
    for clip in filter(np.any, clips):
        noise = NOISES[rng.integers(len(NOISES))]
        noise = np.resize(np.roll(noise, rng.integers(len(noise))), LEAD_SAMPLES + len(clip))
        llrs = bursts_of(augmenter.heard(in_noise(clip, noise, rng.choice(snrs_db))).llrs)
        power = bursts_of(processor.measure(clip)[0][:, : processor.front_end.filters].sum(axis=1))
        found.append(llrs[power > LOUD_SHARE * power.max()])
    return np.concatenate(found)


def main() -> None:
    print("| EER, % | Speech against the present noise | against other sounds |")
    for label, columns in (("Level, MFCC and pH", None), ("Without pH", 1 + CEPSTRA)):
        processor = FrameProcessor(load_profile("default").features)
        processor.listening.projection = processor.listening.projection[:, :columns]
        augmenter = Augmenter(processor, train_detector(processor, Speakers(CORPUS / "background", 0, progress)))
        speech, sounds = (burst_llrs(augmenter, clips, scenes.DOOR_SNRS_DB) for clips in (SPEECH, SOUNDS))
        others = burst_llrs(augmenter, SPEECH, [-100]), sounds
        print(f"| {label} |", *(f"{measure.equal_error_percent(speech, one):.1f} |" for one in others), flush=True)


if __name__ == "__main__":
    main()
