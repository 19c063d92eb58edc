"""EM beside scikit-learn, MFCC beside librosa, and the two engines beside each other, on one thread.

python tools/bench_kernels.py
"""

import tempfile
import time
import warnings
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import librosa
import numpy as np
from corpus import CORPUS, yardstick
from msgspec import structs
from sklearn.mixture import GaussianMixture
from threadpoolctl import threadpool_limits

from edgesv import create_home, enroll, read_audio
from edgesv.cli.progress import progress
from edgesv.features.frontend import FrontEnd
from edgesv.gmm.em import fit_gmm
from edgesv.parallel import in_parallel
from edgesv.store.profile import load_profile
from edgesv.units import RATE_HZ

ITERATIONS = 10


def best_s(work: Callable[[], object], rounds: int = 3) -> float:
    times = []
    for _ in range(rounds):
        start_s = time.process_time()
        work()
        times.append(time.process_time() - start_s)
    return min(times)


def compare(label: str, ours: Callable[[], object], theirs: Callable[[], object]) -> None:
    own_s, their_s = best_s(ours), best_s(theirs)
    print(f"{label}: {1000 * own_s:.1f} ms against {1000 * their_s:.1f} ms, {their_s / own_s:.1f} times as fast")


def kernels() -> None:
    front_end = FrontEnd(load_profile("paper").features)
    speech = np.concatenate([read_audio(file) for file in sorted(CORPUS.glob("eval/*/enroll/*"))[:100]])
    options = {
        "sr": RATE_HZ,
        "n_mfcc": 13,
        "n_fft": 512,
        "win_length": 320,
        "hop_length": 160,
        "n_mels": 26,
        "htk": True,
    }
    for seconds in (3, 60, 600):
        wave = speech[: seconds * RATE_HZ]
        compare(
            f"MFCC of {seconds} s, against librosa",
            lambda wave=wave: front_end.mfcc(wave),
            lambda wave=wave: librosa.feature.mfcc(y=librosa.effects.preemphasis(wave), window="hamming", **options),
        )
    features = np.hstack([front_end.mfcc(speech), front_end.hurst(speech)])
    warnings.simplefilter("ignore")
    for count, components in ((3000, 32), (60000, 32), (60000, 128)):
        frames = features[:count]
        theirs = GaussianMixture(
            components, covariance_type="diag", max_iter=ITERATIONS, tol=0, init_params="random_from_data"
        )
        compare(
            f"EM on {count} frames, {components} components, against scikit-learn",
            lambda frames=frames, k=components: fit_gmm(frames, k, -1, ITERATIONS, np.random.default_rng(0)),
            lambda frames=frames, theirs=theirs: theirs.fit(frames),
        )


def engines(folder: Path, profile: str) -> None:
    home, members = (
        create_home(folder / profile, profile),
        [path.parent for path in sorted(CORPUS.glob("eval/*/cross"))[5:10]],
    )
    for member in members:
        enroll(home, member.name, sorted((member / "enroll").iterdir()))
    bundle = home.bundle()
    bundles = [replace(bundle, profile=structs.replace(bundle.profile, engine=name)) for name in ("numpy", "onnx")]
    day = yardstick("scenes").day_at_the_door(CORPUS, [member.name for member in members], 5, np.random.default_rng(9))
    for block_ms in (10, 20, 80):
        blocks = np.split(day, 300_000 // block_ms)
        costs = [
            best_s(lambda b=bundle, blocks=blocks: list(b.verifier().decisions(blocks)), 2) / 0.3 for bundle in bundles
        ]
        print(f"{profile}, {block_ms} ms blocks: numpy {costs[0]:.2f} ms/s, onnx {costs[1]:.2f} ms/s")

    def agree(file: Path) -> bool:
        wave = read_audio(file)
        ours, theirs = (
            [(one.end_s, one.outcome, one.speaker) for one in bundle.verifier().decisions([wave])] for bundle in bundles
        )
        return ours == theirs

    files = sorted(CORPUS.glob("eval/*/*/*"))
    same = sum(in_parallel(agree, files, "Comparing", progress))
    print(f"{profile}: the same decisions on {same} of {len(files)} files")


if __name__ == "__main__":
    with threadpool_limits(1), tempfile.TemporaryDirectory() as scratch:
        kernels()
        for name in ("default", "paper"):
            engines(Path(scratch), name)
