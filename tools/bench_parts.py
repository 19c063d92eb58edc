"""What pH, α, the max rule and the mixtures' score are each worth in the default profile. It takes about 20 minutes.

python tools/bench_parts.py
"""

from dataclasses import replace

import numpy as np
from corpus import CAMPPLUS, CORPUS
from door_scenes import PORCH, Scene
from hearing import Heard, hear, households
from msgspec import structs

from edgesv import Bundle
from edgesv.cli.progress import progress
from edgesv.evaluate.metrics import ErrorCurve, Trials
from edgesv.store.creation import choose_models
from edgesv.store.profile import load_profile
from edgesv.train.background import prepare

VARIANTS = {
    "With pH in the voiceprint": {"hurst": True},
    "α = −1, the ordinary GMM": {"alpha": -1},
    "Without the max rule": {"max_rule": False},
}
ANY_NOISE = Scene()
PAIR_RATE = 0.001


def report(label: str, bundle: Bundle, heard: Heard) -> None:
    """Everyone against everyone, on each try's best finished utterance."""
    (backend,) = households(bundle, heard, len(heard.voices), 1, {})
    nobody = np.full(len(backend.names), -np.inf)
    ended = [[backend.llrs(backend.evidence(look)) for look in looks if look.ended] for _, looks in heard.tries]
    llrs = np.array([np.max([nobody, *own], axis=0) for own in ended])
    is_target = np.array([[who == name for name in backend.names] for who, _ in heard.tries])
    speakers = is_target.argmax(axis=1).repeat(len(backend.names))
    figures = ErrorCurve(Trials(llrs.ravel(), is_target.ravel(), speakers)).figures(PAIR_RATE)
    print(f"| {label} | {figures['eer_percent']:.1f} | {figures['refused_percent']:.1f} |", flush=True)


def mixtures_score(heard: Heard, bundle: Bundle) -> None:
    fit = bundle.site.confirm
    alone = structs.replace(fit.calibration, weights=[fit.calibration.weights[0], 0])
    report("Confirm model and mixtures", bundle, heard)
    report(
        "Confirm model alone",
        replace(bundle, site=replace(bundle.site, confirm=replace(fit, calibration=alone))),
        heard,
    )


def mixture_variants() -> None:
    """Each is trained anew, and takes the shipped weights."""
    profile = load_profile("default")
    _, shipped = choose_models(profile, None, None)
    report("Mixtures as shipped", shipped, hear(shipped, ANY_NOISE))
    for label, changes in VARIANTS.items():
        settings = structs.replace(profile.mixture, **changes)
        trainer = prepare(CORPUS / "background", structs.replace(profile, mixture=settings), None, 0, progress)
        background = replace(shipped.background, settings=settings, mixtures=trainer.mixtures(trainer.cohorts))
        bundle = replace(shipped, background=background)
        report(label, bundle, hear(bundle, ANY_NOISE))


if __name__ == "__main__":
    _, confirming = choose_models(load_profile("default"), CAMPPLUS, None)
    print("| | EER, % | Refused at 0.1% of pairs, % |")
    mixtures_score(hear(confirming, PORCH), confirming)
    mixture_variants()
