"""The plots of a report, each with words for a reader who cannot see it. Times are in milliseconds."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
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


def conditions(people: pd.DataFrame, labels: list) -> Plot:
    figure, ax = _axes(ylabel="Mean time (ms)", xlim=(-0.3, 1.3))
    means = people["mean"].to_numpy() + np.outer([-0.5, 0.5], people.effect)
    drawn = means[:, :: len(people) // 600 + 1]  # more lines would only add ink
    ax.plot(drawn, color=BLUE, linewidth=0.8, alpha=min(0.6, 3 / drawn.shape[1] ** 0.6))
    (average,) = ax.plot(means.mean(axis=1), "o-", color=ORANGE)
    person = Line2D([], [], color=BLUE, linewidth=0.8)
    figure.legend([person, average], ["a person", "average"], loc="outside upper center", ncols=2)
    ax.set_xticks([0, 1], [str(label)[:24] for label in labels])
    return Plot(figure, "A line for each person joins their mean times in the two conditions.")


def people(table: pd.DataFrame) -> Plot:
    figure, ax = _axes(xlabel="People, in order of their effect", ylabel="Effect (ms)")
    ranked = table.sort_values("estimate" if "estimate" in table else "effect")
    rank = np.arange(1, len(ranked) + 1)
    ax.axhline(0, color="black", linewidth=0.8)
    ax.plot(rank, ranked.effect, "o", color=ORANGE, markersize=_dot(len(rank)), label="raw")
    if "estimate" in table:
        ax.fill_between(rank, ranked.lower, ranked.upper, color="#cfe8f7", label="95% interval")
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


def intervals(table: pd.DataFrame, label: str, limits: tuple[float, float]) -> Plot:
    figure, ax = _axes(1.6, xlabel=label, xlim=limits, ylim=(len(table) - 0.4, -0.6))
    ax.hlines(range(len(table)), table.lower, table.upper, color=BLUE)
    ax.plot(table.estimate, range(len(table)), "o", color=BLUE, clip_on=False)
    ax.set_yticks(range(len(table)), table.index)
    return Plot(figure, "The two estimates with their 95% intervals. The table below has the values.")


def retest(effects: dict[int, pd.Series]) -> Plot:
    (one, before), (other, after) = effects.items()
    figure, ax = _axes(xlabel=f"Effect at session {one} (ms)", ylabel=f"Effect at session {other} (ms)")
    ax.axline((before.mean(),) * 2, slope=1, color=GREY, linewidth=1, label="no change")
    ax.plot(before, after, "o", color=BLUE, alpha=0.6, markersize=_dot(len(before)))
    figure.legend(loc="outside upper center")
    return Plot(figure, "A dot for each person sets their second effect against their first.")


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
