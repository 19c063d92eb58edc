"""Draw a replay: the waveform, the frames counted, the running scores and the decisions."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure

from edgesv.decision.backend import Backend, enough_speech
from edgesv.decision.decision import Decision
from edgesv.decision.verifier import Verifier
from edgesv.errors import ConfigError
from edgesv.store.files import replacing
from edgesv.units import FRAMES_PER_S, RATE_HZ, Floats, runs_of

SCORE_EVERY_S = 0.24
MOST_POINTS, MOST_PEOPLE, MOST_LABELS, LONGEST_LABEL = 8000, 6, 45, 16
COLOURS = {"accept": "tab:green", "reject": "tab:red", "too_short": "tab:gray"}


class _Trace:
    def __init__(self) -> None:
        self.peaks: list[Floats] = []
        self.counted_s: list[tuple[float, float]] = []
        self.scores: dict[float, list[tuple[float, Floats]]] = defaultdict(list)  # by the utterance's start
        self._scored_s = 0.0

    def note(self, verifier: Verifier, backend: Backend) -> None:
        for utterance in verifier.utterances:
            runs_s = np.array(runs_of(utterance.counted)) / FRAMES_PER_S
            self.counted_s += [(utterance.start_s + start, stop - start) for start, stop in runs_s]
        growing = verifier.growing
        due = [growing] if growing and growing.end_s >= self._scored_s + SCORE_EVERY_S else []
        for utterance in filter(enough_speech, verifier.utterances + due):
            self.scores[utterance.start_s].append((utterance.end_s, backend.llrs(backend.evidence(utterance))))
            self._scored_s = utterance.end_s


def plotted_decisions(verifier: Verifier, backend: Backend, blocks: Iterable[Floats], path: Path) -> Iterator[Decision]:
    if path.suffix[1:].lower() not in FigureCanvasBase.get_supported_filetypes():
        raise ConfigError(f"{path}: a plot's name must end in .png, .svg or .pdf")
    trace, decisions = _Trace(), []

    def watched() -> Iterator[Floats]:
        for block in blocks:
            trace.peaks.append(np.maximum.reduceat(np.abs(block), np.arange(0, len(block), RATE_HZ // FRAMES_PER_S)))
            yield block
            trace.note(verifier, backend)

    for decision in verifier.decisions(watched()):
        decisions.append(decision)
        yield decision
    trace.note(verifier, backend)
    with replacing(path) as scratch:
        _figure(trace, backend, decisions, verifier.endpointer.heard_s).savefig(scratch, format=path.suffix[1:].lower())


def _figure(trace: _Trace, backend: Backend, decisions: list[Decision], length_s: float) -> Figure:
    figure = Figure(figsize=(11, 6), dpi=110, layout="constrained")
    wave, running = figure.subplots(2, sharex=True)
    figure.suptitle("Decisions, over the waveform; shaded frames count by the max rule")
    peaks = np.concatenate(trace.peaks)
    peaks = np.maximum.reduceat(peaks, np.arange(0, len(peaks), len(peaks) // MOST_POINTS + 1))
    wave.fill_between(np.linspace(0, length_s, len(peaks)), -peaks, peaks, color="0.35", linewidth=0)
    wave.broken_barh(trace.counted_s, (0, 1), transform=wave.get_xaxis_transform(), alpha=0.2, linewidth=0)
    wave.set(ylabel="sample", xlim=(0, length_s))
    best = np.max([scores for points in trace.scores.values() for _, scores in points] or [np.zeros(0)], axis=0)
    lines, names = [], []
    for colour, person in enumerate((-best).argsort()[:MOST_PEOPLE]):
        for points in trace.scores.values():
            (line,) = running.plot([at_s for at_s, _ in points], [row[person] for _, row in points], f"C{colour}.-")
        lines.append(line)
        names.append(backend.names[person].replace("$", r"\$"))
    labelled_s = -np.inf
    for decision in decisions:
        colour_name = COLOURS[decision.outcome]
        for axes in (wave, running):
            axes.axvline(decision.end_s, color=colour_name, linewidth=1)
        if decision.threshold is not None:
            running.hlines(decision.threshold, decision.start_s, decision.end_s, "black", "dashed", linewidth=1)
        # Upright and above the axes, each takes a line's width. One that would touch the last is left to its colour.
        if decision.end_s - labelled_s >= length_s / MOST_LABELS:
            label, labelled_s = f" {decision.speaker or decision.outcome}"[:LONGEST_LABEL], decision.end_s
            style = {"color": colour_name, "rotation": 90, "ha": "center", "va": "bottom", "parse_math": False}
            wave.text(decision.end_s, 1, label, transform=wave.get_xaxis_transform(), **style)
    running.set(xlabel="seconds", ylabel="score", title="Running scores; dashed is each decision's threshold")
    figure.legend(lines, names, loc="outside lower center", ncols=MOST_PEOPLE)
    return figure
