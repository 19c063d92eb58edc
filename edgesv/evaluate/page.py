"""An evaluation as one HTML page that needs nothing else."""

import base64
import io
from collections.abc import Mapping, Sequence
from html import escape

import numpy as np
from matplotlib.figure import Figure
from scipy.special import ndtri

from edgesv.evaluate.metrics import TARGET_PRIOR, ErrorCurve
from edgesv.evaluate.table import HEADINGS, figures_table, rows_of, worst_served
from edgesv.evaluate.trials import Result

TICKS_PERCENT = (0.01, 0.1, 1, 5, 20, 50)
STYLE = """body{font:16px/1.5 system-ui,sans-serif;max-width:72rem;margin:2rem auto;padding:0 1rem;color:#222}
table{border-collapse:collapse}td,th{padding:.3rem .7rem;text-align:right;border-bottom:1px solid #ddd}
td:first-child,th:first-child{text-align:left}img{max-width:100%}div{overflow-x:auto}td{white-space:nowrap}code{overflow-wrap:anywhere}"""


def _image(figure: Figure, description: str) -> str:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=110)
    return f'<img alt="{description}" src="data:image/png;base64,{base64.b64encode(buffer.getvalue()).decode()}">'


def _det_curves(results: Sequence[Result]) -> Figure:
    figure = Figure(figsize=(6, 5.5), layout="constrained")
    axes, ticks = figure.subplots(), ndtri(np.array(TICKS_PERCENT) / 100)
    for result in results:
        missed, let_in = (ndtri(rates.clip(1e-6, 1 - 1e-6)) for rates in ErrorCurve(result.trials).rates())
        axes.plot(let_in, missed, label=result.label)
    limits = ticks[0], ndtri(0.8)
    axes.plot(limits, limits, color="0.8", linewidth=1)
    axes.set(xlim=limits, ylim=limits, xlabel="strangers accepted, %", ylabel="speakers refused, %", aspect="equal")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_ticks(ticks, [f"{tick:g}" for tick in TICKS_PERCENT])
    axes.grid(alpha=0.3)
    axes.legend()
    return figure


def _histograms(results: Sequence[Result]) -> Figure:
    figure = Figure(figsize=(8.5, 1.7 * len(results) + 0.5), layout="constrained")
    rows = figure.subplots(len(results), sharex=True, squeeze=False)[:, 0]
    for axes, result in zip(rows, results, strict=True):
        trials = result.trials
        for label, kind in (("strangers", ~trials.is_target), ("the speaker", trials.is_target)):
            if len(scores := trials.scores[kind & np.isfinite(trials.scores)]):
                axes.hist(scores, 50, density=True, alpha=0.6, label=label)
        axes.set(ylabel=result.label, yticks=[])
    rows[0].legend()
    rows[-1].set_xlabel("score")
    return figure


def _table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    def row(tag: str, cells: Sequence[str]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    return f"<div><table>{row('th', headings)}{''.join(row('td', cells) for cells in rows)}</table></div>"


def _page(title: str, method: Mapping[str, object], body: str) -> bytes:
    facts = "".join(f"<li>{escape(name)}: <code>{escape(str(value))}</code></li>" for name, value in method.items())
    return f"""<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>{title}</title><style>{STYLE}</style><h1>{title}</h1><ul>{facts}</ul>{body}</html>
""".encode(errors="replace")


def evaluation_page(
    method: Mapping[str, object], results: Sequence[Result], more: Mapping[str, Sequence[Mapping[str, object]]]
) -> bytes:
    """`more` are further tables, by title."""
    rate = results[0].summary["false_accept_percent"]
    body = f"""{_table(HEADINGS, rows_of(results))}
<p>Brackets hold 95% bounds from resampling speakers. “Refused” is at the threshold that accepts {rate:g}% of stranger
trials, chosen with hindsight; “as shipped” is at the one that a home of one person gets for that rate. minDCF is
normalised, for a target prior of {TARGET_PRIOR}.</p>
{"".join(f"<h2>{title}</h2>{_table(*figures_table(rows))}" for title, rows in more.items())}
<h2>DET curves</h2>{_image(_det_curves(results), "DET curves")}
<h2>Scores</h2>{_image(_histograms(results), "Score histograms")}
<h2>Worst-served speakers</h2>
<ul>{"".join(f"<li>{escape(worst_served(result))}</li>" for result in results)}</ul>"""
    return _page("edgesv evaluation", method, body)


def experiments_page(method: Mapping[str, object], headings: Sequence[str], rows: Sequence[Sequence[str]]) -> bytes:
    return _page("The papers’ experiments", method, f"<h2>Equal error rate, %</h2>{_table(headings, rows)}")
