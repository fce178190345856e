"""Curves as pictures."""

import io
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeAlias

import numpy as np

from pitviper.evaluation.scoring import Evaluation
from pitviper.utils.ownership import check_output, is_our_picture, write_picture

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Kind: TypeAlias = Literal["miss-rate", "roc", "precision-recall"]
TITLES: dict[Kind, str] = {
    "miss-rate": "Miss rate",
    "roc": "ROC",
    "precision-recall": "Precision and recall",
}
_DASHES = ("-", "--", ":", "-.")
_MISS_TICKS = (1, 2, 5, 10, 20, 30, 50, 70, 100)


def check_curves(folder: Path, overwrite: bool) -> None:
    for kind in TITLES:
        check_output(folder / f"{kind}.png", is_our_picture, overwrite)


def save_curves(evaluations: Mapping[str, Evaluation], folder: Path, overwrite: bool) -> None:
    for kind in TITLES:
        write_picture(folder / f"{kind}.png", draw(kind, evaluations, "png"), overwrite)


def draw(kind: Kind, evaluations: Mapping[str, Evaluation], form: str) -> bytes:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        _plot(kind, evaluations).savefig(file := io.BytesIO(), format=form, dpi=150)
    return file.getvalue()


def _plot(kind: Kind, evaluations: Mapping[str, Evaluation]) -> "Figure":
    """One line for each evaluation, with a dot at its threshold."""
    from matplotlib.figure import Figure

    figure = Figure((5.4, 4.2), layout="constrained")
    axes = figure.subplots()
    lines, widest = [], 0.1
    for position, evaluation in enumerate(evaluations.values()):
        curve = evaluation.curve()
        recall, rate = np.r_[0, curve.recall[0]], np.r_[0, curve.per_frame[0]]
        widest = max(widest, min(1.1 * rate[-1], 2))
        if kind == "precision-recall":
            x, y = recall, np.r_[1, curve.precision[0]]
        else:  # the last point holds however many false alarms are allowed
            x, y = np.r_[rate, max(rate[-1], 10)], 100 * np.r_[recall, recall[-1]]
        if kind == "miss-rate":
            x, y = np.maximum(x, 1e-3), np.maximum(100 - y, _MISS_TICKS[0])
        colour, dash = f"C{position}", _DASHES[position % len(_DASHES)]
        steps = "steps-pre" if kind == "precision-recall" else "steps-post"
        lines += axes.plot(x, y, color=colour, linestyle=dash, drawstyle=steps)
        at = len(np.unique(evaluation.ranks[evaluation.counted]))
        axes.plot(x[at], y[at], "o", color=colour, markersize=5)
    per_frame = "False positives per image (FPPI)"
    if kind == "miss-rate":
        axes.set(xscale="log", yscale="log", xlim=(1e-3, 10), ylim=(0.9, 110))
        axes.set(xlabel=per_frame, ylabel="People missed, % (1 or less at the foot)")
        axes.set_yticks(_MISS_TICKS, list(map(str, _MISS_TICKS)))
        axes.minorticks_off()
    elif kind == "roc":
        axes.set(
            xlim=(-widest / 100, widest), ylim=(0, 102), xlabel=per_frame, ylabel="People found, %"
        )
    else:
        axes.set(xlim=(0, 1.02), ylim=(0, 1.02), xlabel="Recall", ylabel="Precision")
    axes.set_title(TITLES[kind])
    axes.grid(alpha=0.3)
    # Below the axes, as long names would hide the curves.
    figure.set_figheight(4.2 + 0.2 * len(lines))
    legend = figure.legend(
        lines, ["-"] * len(lines), loc="outside lower left", fontsize=8, frameon=False
    )
    for text, name in zip(legend.get_texts(), evaluations, strict=True):
        plain = "".join(c if c.isprintable() else "?" for c in name)
        text.set(text=plain if len(plain) <= 70 else f"…{plain[-69:]}", parse_math=False)
    return figure
