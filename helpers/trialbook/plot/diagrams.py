"""Diagrams of a study's structure."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from trialbook.columns import require
from trialbook.lesson.style import BLUE, GREY, ORANGE, PALETTE

MOST_LEVELS = 12


def grouping(table: pd.DataFrame, upper: str, lower: str, ax: Axes | None = None) -> Axes:
    """The levels of two groups in two rows, with a line wherever two of them meet in the table.

    If each level of `lower` has one line, it is nested in `upper`. If the lines criss-cross, the groups are
    crossed. Give it a corner of your data: up to twelve levels of each.
    """
    require(table, [upper, lower])
    ax, met = ax or plt.gca(), table[[upper, lower]].dropna().drop_duplicates().sort_values([upper, lower])
    if met.nunique().max() > MOST_LEVELS:
        raise ValueError(f"The diagram has room for {MOST_LEVELS} levels of a group: choose fewer rows.")
    places = {}
    for height, group in enumerate([lower, upper]):
        levels = met[group].unique()
        places[group] = dict(zip(levels, (np.arange(len(levels)) + 0.5) / len(levels), strict=True))
        for level, x in places[group].items():
            _node(ax, x, height, str(level), "round" if height else "circle")
    colours = dict(zip(places[upper], PALETTE * 2, strict=False))
    for top, bottom in met.itertuples(index=False):
        ax.plot([places[upper][top], places[lower][bottom]], [1, 0], color=colours[top], linewidth=1.6)
    _bare(ax, {0: lower, 1: upper})
    return ax


def pooling(policy: str, ax: Axes | None = None) -> Axes:
    """Which data speak for which level's estimate, under "complete", "no" or "partial" pooling."""
    if policy not in ("complete", "no", "partial"):
        raise ValueError(f'The policy is "complete", "no" or "partial", not {policy!r}.')
    ax = ax or plt.gca()
    for name, x, count in zip("ABC", [0.15, 0.44, 0.79], [1, 3, 5], strict=True):
        trials = x + 0.075 * (np.arange(count) - (count - 1) / 2)
        parent = (0.5, 2) if policy == "complete" else (x, 1)
        for trial in trials:
            ax.plot([trial, parent[0]], [0, parent[1]], color=GREY, linewidth=0.9)
        ax.plot(trials, np.zeros(count), "o", color=BLUE)
        if policy != "complete":
            _node(ax, x, 1, name, "circle")
        if policy == "partial":  # the fewer its trials, the more a level leans on the population
            ax.plot([x, 0.5], [1, 2], color=ORANGE, linewidth=0.6 + 4.5 / count)
    if policy != "no":
        _node(ax, 0.5, 2, "all", "round")
    ax.set_title(f"{policy.title()} pooling", loc="center", size=12)
    _bare(ax, {0: "trials", 1: "levels", 2: "population"})
    return ax


def _node(ax: Axes, x: float, y: float, name: str, shape: str) -> None:
    box = {"boxstyle": f"{shape},pad=0.35", "facecolor": "white", "edgecolor": "#22282e"}
    ax.text(x, y, name, ha="center", va="center", size=12, bbox=box)


def _bare(ax: Axes, rows: dict[int, str]) -> None:
    ax.set(xlim=(0, 1), ylim=(-0.25, max(rows) + 0.25), xticks=[], frame_on=False)
    ax.set_yticks(list(rows), list(rows.values()), size=12)
    ax.tick_params(length=0)
    ax.grid(False)
