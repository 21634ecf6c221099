"""The picture on the welcome page: from trials, to people, to a population. Its data are simulated."""

from importlib.resources import files
from pathlib import Path

import numpy as np
from matplotlib import style
from matplotlib.figure import Figure

import trialbook as tb

MEAN, PERSON_SD, NOISE = 700, 80, 150
TRIALS = [24, 4, 12, 3, 18]  # of each person
COLOURS = [tb.BLUE, tb.ORANGE, tb.GREEN, tb.GOLD, tb.SKY]


def draw(path: Path) -> None:
    rng = np.random.default_rng(1)
    with style.context(str(files("trialbook.lesson") / "book.mplstyle")):
        figure = Figure(figsize=(6.4, 4.1))
        top, middle, bottom = figure.subplots(3, sharex=True, height_ratios=[1.3, 1.5, 2.4])
        times = np.linspace(300, 1100, 200)
        top.fill_between(
            times, np.exp(-(((times - MEAN) / PERSON_SD) ** 2) / 2), color=tb.GREY, alpha=0.35, lw=0
        )
        for row, (count, colour) in enumerate(zip(TRIALS, COLOURS, strict=True)):
            trials = rng.normal(MEAN + PERSON_SD * 0.75 * (row - 2), NOISE, count)
            reliability = tb.mean_reliability(PERSON_SD, NOISE, count)
            score = MEAN + reliability * (trials.mean() - MEAN)
            margin = 1.96 * PERSON_SD * np.sqrt(1 - reliability)
            middle.errorbar(score, -row, xerr=margin, fmt="o", color=colour, markersize=8)
            bottom.plot(trials, rng.uniform(-0.2, 0.2, count) - row, "o", color=colour, alpha=0.75, mew=0)
        captions = {
            top: "A population: how much do people differ?",
            middle: "Five people: where does each one stand?",
            bottom: "Their trials: all that we get to see",
        }
        for ax, caption in captions.items():
            ax.set_title(caption, size=13)
            ax.set(yticks=[], xlim=(300, 1100), ymargin=0.14)
            ax.spines[["left", "bottom"]].set_visible(False)
            ax.tick_params(length=0)
        bottom.set_xlabel("Response time (ms)", size=12)
        figure.savefig(path, dpi=220)
