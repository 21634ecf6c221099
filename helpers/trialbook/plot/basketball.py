"""Pictures of half a basketball court."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Arc, Circle, Rectangle
from matplotlib.ticker import PercentFormatter

from trialbook.columns import require
from trialbook.simulate.basketball import CORNER_LINE, FREE_THROW_LINE, LANE, SIDELINE

BASELINE, THREE_POINT_ARC, FURTHEST = -5.25, 23.75, 32  # feet from the basket


def court(shots: pd.DataFrame, fewest: int = 30, ax: Axes | None = None) -> Axes:
    """The share of shots made from each patch of the court that has at least `fewest` of them.

    `shots` has `resp`, and `x` and `y` in feet from the basket, as `shots_sim` and `nba_2024` do.
    """
    require(shots, ["x", "y", "resp"])
    ax = ax or plt.gca()
    extent = (-SIDELINE, SIDELINE, BASELINE, FURTHEST)
    patches = ax.hexbin(
        shots.x, shots.y, shots.resp, gridsize=(28, 12), extent=extent, mincnt=fewest, vmin=0.25, vmax=0.75
    )
    patches.set(edgecolor="white", linewidth=0.4)
    ax.figure.colorbar(
        patches, ax=ax, label="Shots made", format=PercentFormatter(1, decimals=0), extend="both", shrink=0.8
    )
    return _markings(ax)


def zones(shots: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Where shots were taken, in a colour for each `item`, or zone, of the court."""
    require(shots, ["x", "y", "item"])
    ax = ax or plt.gca()
    for name, zone in shots.groupby("item"):
        ax.plot(zone.x, zone.y, ".", markersize=3, label=str(name).replace("_", " "))
    ax.legend(loc="center left", bbox_to_anchor=(1, 0.5), markerscale=5, fontsize=11)
    return _markings(ax)


def _markings(ax: Axes) -> Axes:
    corner = np.arccos(CORNER_LINE / THREE_POINT_ARC)
    width = 2 * THREE_POINT_ARC
    for marking in (
        Circle((0, 0), 0.75),
        Arc((0, 0), 8, 8, theta2=180),
        Rectangle((-LANE, BASELINE), 2 * LANE, FREE_THROW_LINE - BASELINE),
        Arc((0, 0), width, width, theta1=np.degrees(corner), theta2=180 - np.degrees(corner)),
    ):
        marking.set(fill=False, edgecolor="black", linewidth=1.3)
        ax.add_patch(marking)
    ax.vlines([-CORNER_LINE, CORNER_LINE], BASELINE, THREE_POINT_ARC * np.sin(corner), "black", linewidth=1.3)
    ax.set(xlim=(-SIDELINE, SIDELINE), ylim=(BASELINE, FURTHEST), aspect="equal")
    ax.set(xlabel="Feet to the side of the basket", ylabel="Feet in front of the basket")
    ax.grid(False)
    return ax
