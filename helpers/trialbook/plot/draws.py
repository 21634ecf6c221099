"""Pictures of posterior draws."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from scipy.stats import gaussian_kde

from trialbook.lesson.style import BLUE


def densities(draws: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """A row for each column of draws, such as a model's SDs: its density, median and 95% interval.

    Each density is scaled to the same height, and stops where the draws do, so an SD's never passes zero.
    """
    ax = ax or plt.gca()
    for row, (_, column) in enumerate(draws.items()):
        low, lower, median, upper, high = column.quantile([0, 0.025, 0.5, 0.975, 0.997])
        if high > low:
            grid, smooth = np.linspace(low, high, 200), gaussian_kde(column)
            # Mirroring at the ends keeps the mass that piles up against a boundary.
            density = smooth(grid) + smooth(2 * low - grid) + smooth(2 * column.max() - grid)
            height = 0.75 * density / density.max()
            ax.fill_between(grid, -row, height - row, color=BLUE, alpha=0.25, linewidth=0)
        ax.hlines(-row, lower, upper, color=BLUE, linewidth=2)
        ax.plot(median, -row, "o", color=BLUE)
    ax.set_yticks(-np.arange(draws.shape[1]), draws.columns)
    return ax
