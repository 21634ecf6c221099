"""The plots of a report, each with words for a reader who cannot see it. Times are in milliseconds."""

import textwrap
from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from trialbook.lesson.style import BLUE, GREY, ORANGE, SKY
from trialbook.reliability import effect_reliability


@dataclass(frozen=True)
class Plot:
    figure: Figure
    alt: str


def checks(times: pd.Series, runs: pd.DataFrame) -> Plot:
    panels = {
        "Response time (ms)": (times, "Trials (log scale)"),
        "Right answers in a session (%)": (100 * runs.accuracy.dropna(), "Sessions"),
    }
    panels = {label: panel for label, panel in panels.items() if len(panel[0])} or {
        "Trials in a session": (runs.trials, "Sessions")
    }
    figure = Figure(figsize=(5, 1.9 * len(panels)))
    for ax, (label, (values, unit)) in zip(
        figure.subplots(len(panels), squeeze=False).flat, panels.items(), strict=True
    ):
        if values is times:  # on a log scale, so that a single stray time shows
            ax.hist(values, bins=60, color=BLUE, log=True)
            ax.yaxis.set_major_formatter("{x:,.0f}")
            ax.set_ylim(0.7, max(ax.get_ylim()[1], 11))
            ax.minorticks_off()
        else:
            ax.hist(values, bins=np.arange(0, 101, 2) if "%" in label else 20, color=BLUE)
            ax.yaxis.set_major_locator(MaxNLocator(4, integer=True))
        ax.set(xlabel=label, ylabel=unit)
    return Plot(figure, f"Histograms of: {'; '.join(panels).lower()}.")


def cells(labels: list[str], panels: dict[str, pd.DataFrame]) -> Plot:
    """Each cell's estimate and interval. A label is wrapped and never cut, so that no two look alike."""
    wrapped = [textwrap.fill(label, 26) for label in labels]
    lines = max(label.count("\n") for label in wrapped) + 1
    figure = Figure(figsize=(5, 0.7 + len(labels) * (0.12 + 0.17 * lines)))
    axes, places = figure.subplots(1, len(panels), sharey=True, squeeze=False).flat, range(len(labels))
    for ax, (measure, table) in zip(axes, panels.items(), strict=True):
        ax.hlines(places, table.lower, table.upper, color=BLUE)
        ax.plot(table.estimate.to_numpy(), places, "o", color=BLUE)
        ax.set(xlabel=measure, ylim=(len(labels) - 0.5, -0.5))
        ax.set_yticks(places, wrapped)
        ax.xaxis.set_major_locator(MaxNLocator(3))
    return Plot(figure, "Each condition's estimate with its 95% interval. The table above has the values.")


def people(table: pd.DataFrame, unit: str) -> Plot:
    figure, ax = _axes(xlabel="People, in order of their effect", ylabel=f"Effect ({unit})")
    ranked = table.sort_values("estimate" if "estimate" in table else "effect")
    rank = np.arange(1, len(ranked) + 1)
    ax.axhline(0, color="black", linewidth=0.8)
    ax.plot(rank, ranked.effect, "o", color=ORANGE, markersize=_dot(len(rank)), label="raw")
    if "estimate" in table:
        ax.fill_between(rank, ranked.lower, ranked.upper, step="mid", color="#cfe8f7", label="95% interval")
        ax.plot(rank, ranked.estimate, color=BLUE, label="shrunken")
    ax.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    figure.legend(loc="outside upper center", ncols=3)
    return Plot(
        figure, "Each person's effect, from the smallest to the largest. The table below has the values."
    )


def shares(table: pd.DataFrame) -> Plot:
    figure, ax = _axes(2.4, xlabel="Share of the variance", xlim=(0, 1))
    left = table.cumsum() - table
    for (source, share), colour in zip(table.iterrows(), [SKY, ORANGE, "#d5dade"], strict=True):
        bars = ax.barh(table.columns, share, left=left.loc[source], color=colour, label=source)
        ax.bar_label(bars, [f"{s:.0%}" if s > 0.1 else "" for s in share], label_type="center", color="black")
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.invert_yaxis()
    ax.grid(False)
    figure.legend(loc="outside upper right", ncols=3)
    words = (
        f"{name}: {', '.join(f'{k.lower()} {v:.0%}' for k, v in s.items())}." for name, s in table.items()
    )
    return Plot(figure, " ".join(["Stacked bars of shares of variance.", *words]))


def pairs(effects: pd.DataFrame, unit: str, repeated: bool) -> Plot:
    """`effects` has two columns, named for their axes. `repeated` says that both are of one task."""
    (one, before), (other, after) = effects.items()
    xlabel, ylabel = (textwrap.fill(f"Effect {where} ({unit})", 32) for where in (one, other))
    figure, ax = _axes(xlabel=xlabel, ylabel=ylabel)
    ax.plot(before, after, "o", color=BLUE, alpha=0.6, markersize=_dot(len(before)))
    if repeated:
        ax.axline((before.mean(),) * 2, slope=1, color=GREY, linewidth=1, label="no change")
        figure.legend(loc="outside upper center")
    return Plot(figure, f"A dot for each person sets their effect {other} against that {one}.")


def plan(ratios: pd.Series, length: float, longest: float, needed: pd.Series) -> Plot:
    figure, ax = _axes(xlabel="Correct trials in each condition", ylabel="Reliability", ylim=(0, 1))
    trials = np.linspace(0.01, longest, 200)
    estimate, lower, upper = (effect_reliability(ratio, 1, trials) for ratio in ratios)
    ax.fill_between(trials, lower, upper, color="#cfe8f7", label="95% interval")
    ax.plot(trials, estimate, color=BLUE)
    ax.plot(needed, needed.index.astype(float), "o", color=BLUE, label="targets")
    ax.plot(length, effect_reliability(ratios.estimate, 1, length), "D", color=ORANGE, label="your study")
    ax.set_xlim(0, longest)
    ax.legend(loc="lower right")
    return Plot(figure, "Reliability rises with the number of trials, fast at first and then slowly.")


def flips(runs: pd.DataFrame) -> Plot:
    figure, ax = _axes(xlabel="Accuracy", ylabel="Flip rate")
    p = np.linspace(runs.accuracy.min() - 0.01, min(runs.accuracy.max() + 0.01, 1), 100).clip(0)
    ax.plot(runs.accuracy, runs.raw, "o", color=BLUE, alpha=0.5, markersize=4, label="a person")
    ax.plot(p, 2 * p * (1 - p), color=ORANGE, label="from accuracy alone")
    figure.legend(loc="outside upper center", ncols=2)
    return Plot(
        figure, "Each person's flip rate against their accuracy, with the curve that chance predicts."
    )


def _axes(height: float = 3.1, **settings: object) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(5, height))
    return figure, figure.add_subplot(**settings)


def _dot(count: int) -> float:
    return 4.5 if count < 100 else 3 if count < 400 else 1.8
