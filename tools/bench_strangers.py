"""How often strangers get in, at kinds of door and in ways that the calibration's fit left out. It needs ffmpeg.

python tools/bench_strangers.py
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from corpus import CAMPPLUS, CORPUS
from door_scenes import PORCH, SCENES, TWICE, Scene
from hearing import Heard, Look, accepts, hear, households

from edgesv import Bundle
from edgesv.decision.backend import Backend
from edgesv.parallel import in_parallel, no_progress
from edgesv.speaker.normalisation import Normaliser
from edgesv.store.creation import choose_models
from edgesv.store.profile import load_profile
from edgesv.train.sampling import seeded

TRY_S = 6.0
ROUNDS = {1: 1, 5: 4, 20: 4}


def cells(counts: Counter) -> str:
    refused = f"{100 * counts['refused'] / counts['members']:.0f}%" if counts["members"] else ""
    misnamed = f" ({counts['misnamed']} misnamed)" if counts["misnamed"] else ""
    return f"{100 * counts['let in'] / counts['strangers']:.2f}% | {refused}{misnamed}"


def everyone_tries(backend: Backend, heard: Heard) -> Counter:
    counts: Counter = Counter()
    for who, looks in heard.tries:
        found = {decision.speaker for decision in accepts(backend, looks)}
        if who in backend.names:
            counts.update({"members": 1, "refused": who not in found, "misnamed": bool(found - {who})})
        else:
            counts.update({"strangers": 1, "let in": bool(found)})
    return counts


def strangers_follow(backend: Backend, heard: Heard) -> Counter:
    """Each stranger speaks just after a member was refused."""
    missed = [looks for who, looks in heard.tries if who in backend.names and looks and not accepts(backend, looks)]
    strangers, counts = [looks for who, looks in heard.tries if who not in backend.names], Counter()
    for at, looks in enumerate(strangers if missed else []):
        counts.update({"strangers": 1, "let in": bool(accepts(backend, in_a_row([missed[at % len(missed)], looks])))})
    return counts


def in_a_row(tries: list[list[Look]]) -> list[Look]:
    return [look.after(TRY_S * at) for at, looks in enumerate(tries) for look in looks]


def report(label: str, bundle: Bundle, heard: Heard, size: int, count: Callable = everyone_tries) -> None:
    def column(confirm: bool) -> Counter:
        homes = households(bundle, heard, size, ROUNDS[size], {})
        return sum((count(one if confirm else replace(one, confirm=None), heard) for one in homes), Counter())

    confirm, mixtures = in_parallel(column, (True, False), label, no_progress)
    print(f"| {label} | {size} | {confirm['strangers']:,} | {cells(confirm)} | {cells(mixtures)} |", flush=True)


def without_in_cohorts(bundle: Bundle, names: list[str]) -> Bundle:
    """Real visitors are not in the cohorts, which hold the background speakers in their seeded order."""
    everyone = np.array(sorted(path.name for path in (CORPUS / "background").iterdir()))
    kept = ~np.isin(everyone[seeded(0, "cohort").permutation(len(everyone))], names)

    def thinned(normaliser: Normaliser) -> Normaliser:
        cohort = np.asarray(normaliser.cohort)
        return replace(normaliser, cohort=cohort[kept.repeat(len(cohort) // len(kept))])

    mixtures = [replace(one, normaliser=thinned(one.normaliser)) for one in bundle.background.mixtures]
    site = replace(
        bundle.site, confirm=replace(bundle.site.confirm, normaliser=thinned(bundle.site.confirm.normaliser))
    )
    return replace(bundle, background=replace(bundle.background, mixtures=mixtures), site=site)


def main(heard_at: Callable[[Bundle, Scene], Heard] = hear) -> None:
    _, bundle = choose_models(load_profile("default"), CAMPPLUS, None)
    print("| Scene | People | Strangers' tries | Confirm: let in | refused | Mixtures: let in | refused |")
    porch = heard_at(bundle, PORCH)
    for size in ROUNDS:
        report("One try", bundle, porch, size)
    report("Two tries in 10 s", bundle, heard_at(bundle, TWICE), 5)
    on_end = [(name, in_a_row([looks for who, looks in porch.tries if who == name])) for name in porch.voices]
    report("A minute of tries", bundle, replace(porch, tries=on_end), 5)
    report("The first of those alone", bundle, replace(porch, tries=list(dict(porch.tries[::-1]).items())), 5)
    report("Just after a member's miss", bundle, porch, 5, strangers_follow)
    for label, scene in SCENES.items():
        heard = heard_at(bundle, scene)
        for size in (5, 1):
            report(label, without_in_cohorts(bundle, list(heard.voices)), heard, size)


if __name__ == "__main__":
    main()
