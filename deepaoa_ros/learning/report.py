"""Scores as a table for the terminal, and as one HTML file."""

import base64
import io
from collections.abc import Callable, Iterator, Mapping
from html import escape
from typing import Any

import numpy as np

from deepaoa_ros.learning.scoring import Scores

HEADINGS = ("Estimator", "Mean", "Median", "Paper RMSE", "Paper MAE", "Count %", "In 2 sd %", "Median sd", "ms")
LEGEND = (
    "Angles are in degrees. The paper's RMSE and MAE add up a frame's sources, and penalise a wrong count. "
    "Honest error bars hold about 95% of errors within two standard deviations (sd). ms is for one frame alone."
)
STYLE = """body { font: 16px system-ui; max-width: 62em; margin: 2em auto; padding: 0 1em }
td, th { padding: .2em .6em; text-align: right } td:first-child, th:first-child { text-align: left }
img { width: 30em; max-width: 100% } table { border-collapse: collapse; margin: 1em 0 }
tr { border-top: 1px solid #ccc }"""


def rows_of(scores: Mapping[str, Scores]) -> list[list[str]]:
    return [
        list(HEADINGS),
        *(
            [name, *(f"{value:.1f}" for value in own.summary().values()), f"{1e3 * np.median(own.latencies_s):.2f}"]
            for name, own in scores.items()
        ),
    ]


def aligned(rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]) for name, *cells in rows)


def as_html(scores: Mapping[str, Scores], title: str) -> str:
    parts = [
        f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{escape(title)}</title><style>{STYLE}</style>',
        f"<h1>{escape(title)}</h1>{_table(rows_of(scores))}<p>{escape(LEGEND)}</p>",
        *_figures(scores),
        "<h2>Count of sources</h2>",
    ]
    for name, own in scores.items():
        true, found = own.counts.T
        columns = range(1, own.counts.max() + 1)
        counts = [[f"{t} true", *(str(np.sum((true == t) & (found == f))) for f in columns)] for t in np.unique(true)]
        parts.append(_table([[name, *(f"{count} found" for count in columns)], *counts]))
    return "\n".join(parts)


def _table(rows: list[list[str]]) -> str:
    tags = ["th"] + ["td"] * (len(rows) - 1)
    lines = ("".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in row) for tag, row in zip(tags, rows, strict=True))
    return f"<table><tr>{'</tr><tr>'.join(lines)}</tr></table>"


def _figures(scores: Mapping[str, Scores]) -> Iterator[str]:
    shares, reaches = np.arange(100), np.linspace(0, 4, 41)

    def against(values: np.ndarray, step: float, own: Scores) -> tuple[np.ndarray, np.ndarray]:
        bins, places = np.unique(np.rint(values / step), return_inverse=True)
        return bins * step, np.bincount(places, np.degrees(abs(own.errors))) / np.bincount(places)

    curves: dict[tuple[str, str, str], Callable[[Scores], tuple[Any, Any]]] = {
        ("Error distribution", "error, degrees", "% at or under"): lambda own: (
            np.percentile(np.degrees(abs(own.errors)), shares),
            shares,
        ),
        ("Error against angle", "true azimuth, degrees", "mean error, degrees"): lambda own: against(
            np.degrees(own.truths), 10, own
        ),
        ("Error against SNR", "estimated SNR, dB", "mean error, degrees"): lambda own: against(own.snrs_db, 3, own),
        ("Coverage of the error bars", "standard deviations", "% of errors within"): lambda own: (
            reaches,
            100 * np.mean(abs(own.errors) <= reaches[:, None] * own.sigmas, axis=1),
        ),
        ("Latency", "ms for one frame", "% at or under"): lambda own: (
            1e3 * np.percentile(own.latencies_s, shares),
            shares,
        ),
    }
    from matplotlib.figure import Figure

    for (title, across, up), curve in curves.items():
        figure, picture = Figure((6, 4), layout="constrained"), io.BytesIO()
        axes = figure.add_subplot(title=title, xlabel=across, ylabel=up)
        lines = [axes.plot(*curve(own), ".-", markersize=3)[0] for own in scores.values()]
        axes.legend(lines, [name.replace("$", r"\$") for name in scores], fontsize="small")
        axes.grid(alpha=0.3)
        figure.savefig(picture, format="svg")
        yield f'<img alt="{title}" src="data:image/svg+xml;base64,{base64.b64encode(picture.getvalue()).decode()}">'
