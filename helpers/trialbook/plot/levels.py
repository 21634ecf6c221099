"""Pictures of the levels of a group: people, items, designs or teams."""

from collections.abc import Mapping

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from trialbook.columns import require
from trialbook.lesson.style import BLUE, GREY, PALETTE

MOST_LABELS = 30


def caterpillar(scores: pd.DataFrame, reference: float | None = None, ax: Axes | None = None) -> Axes:
    """Each level's estimate and interval, in order of size, with a dashed line at `reference`.

    `scores` is one term's rows of a model's `scores` or `deviations`. The values run along the x axis.
    """
    require(scores, ["estimate", "lower", "upper"])
    if "term" in scores and scores.term.nunique() > 1:
        raise ValueError(
            'A caterpillar plot shows one term: choose it, as in model.scores("id", "Intercept").'
        )
    ax, ranked = ax or plt.gca(), scores.sort_values("estimate")
    rank, few = np.arange(len(ranked)), len(ranked) <= MOST_LABELS
    ax.hlines(rank, ranked.lower, ranked.upper, color=BLUE, alpha=0.45, linewidth=1.6 if few else 0.8)
    ax.plot(ranked.estimate, rank, "o", color=BLUE, markersize=4.5 if few else 2)
    if reference is not None:
        ax.axvline(reference, color=GREY, linestyle="--", linewidth=1)
    ax.set_yticks(rank if few else [], ranked.index if few else [], fontsize=8)
    ax.grid(False, axis="y")
    return ax


def spaghetti(
    table: pd.DataFrame, x: str, y: str, by: str = "id", highlight: tuple = (), ax: Axes | None = None
) -> Axes:
    """A line for each level of `by`, through its mean `y` at each `x`. The `highlight` levels stand out."""
    require(table, [x, y, by])
    ax = ax or plt.gca()
    lines = table.pivot_table(index=x, columns=by, values=y)
    if absent := [level for level in highlight if level not in lines]:
        raise ValueError(f"'{by}' has no level '{absent[0]}' to highlight.")
    if not pd.api.types.is_numeric_dtype(lines.index):
        ax.set_xticks(range(len(lines)), lines.index)
        lines = lines.reset_index(drop=True)
    for level, line in lines.items():
        if level not in highlight:
            ax.plot(line.dropna(), color=BLUE, alpha=0.35, linewidth=1)
    for level, colour in zip(highlight, np.resize(PALETTE[1:], len(highlight)), strict=True):
        ax.plot(lines[level].dropna(), color=colour, linewidth=2.2, label=f"{by} {level}")
    if highlight:
        ax.legend()
    return ax


def coverage(locations: Mapping[str, pd.Series], ax: Axes | None = None) -> Axes:
    """People and items on one scale, a row of dots for each, to show whether the items reach everyone."""
    ax = ax or plt.gca()
    for row, values in enumerate(locations.values()):
        stagger = (values.rank(method="first") % 7 - 3) / 12  # so that near neighbours do not hide each other
        ax.plot(values, row + stagger, "o", alpha=0.7)
    ax.set_yticks(range(len(locations)), list(locations))
    ax.set_ylim(len(locations) - 0.5, -0.5)
    ax.grid(False, axis="y")
    return ax
