"""Whether the chains of a posterior can be trusted."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

MOST_RHAT = 1.01
LEAST_ESS = 400


@dataclass(frozen=True)
class Diagnostics:
    """The largest R-hat and the smallest bulk ESS of any parameter, and the number of divergences."""

    rhat: float
    ess: float
    divergences: int

    @property
    def bars(self) -> dict[str, bool]:
        """Each bar that a sound posterior clears, and whether this one does."""
        return {
            f"R-hat is at most {MOST_RHAT}": self.rhat <= MOST_RHAT,
            f"the bulk ESS is at least {LEAST_ESS}": self.ess >= LEAST_ESS,
            "no draw diverged": self.divergences == 0,
        }

    @property
    def faults(self) -> list[str]:
        """What falls short. A sound posterior has nothing here."""
        found = (
            f"R-hat is {self.rhat:.3f}",
            f"the effective sample size is {self.ess:.0f}",
            f"{self.divergences:,} of the draws diverged",
        )
        return [fault for fault, cleared in zip(found, self.bars.values(), strict=True) if not cleared]

    def __repr__(self) -> str:
        return f"Diagnostics(rhat={self.rhat:.3f}, ess={self.ess:.0f}, divergences={self.divergences})"


def diagnose(spreads: NDArray, effects: NDArray, diverging: NDArray) -> Diagnostics:
    """ArviZ's diagnostics of the SDs, correlations and effects, each with a row for each draw."""
    from arviz_stats.base import array_stats

    with np.errstate(all="ignore"):
        values = np.hstack([spreads, effects[:, _suspects(effects, len(diverging))]])
        chains = np.ascontiguousarray(values.T).reshape(-1, *diverging.shape)
        rhat, ess = array_stats.rhat(chains), array_stats.ess(chains)
    return Diagnostics(float(rhat.max()), float(ess.min()), int(diverging.sum()))


def _suspects(values: NDArray, chains: int, each: int = 12) -> NDArray:
    """The columns that mix worst, since ArviZ would take seconds over thousands of levels.

    They are those whose place or spread differs most between half chains, or between short runs of draws.
    """
    centred = values - values.mean(axis=0)
    found = []
    for series, runs in ((centred, 2 * chains), (centred, 25 * chains), (np.abs(centred), 2 * chains)):
        means = np.array([run.mean(axis=0) for run in np.array_split(series, min(runs, len(series)))])
        found.append(np.argsort(means.var(axis=0) / series.var(axis=0))[-each:])
    return np.unique(found)
