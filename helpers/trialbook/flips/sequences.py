"""Put a table's trials in order, run by run. A run is one person's trials of one task at one wave."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from trialbook.columns import as_variable, listed, require

RUN_COLUMNS = ("id", "task", "wave")


@dataclass(frozen=True)
class Runs:
    """The scored trials of a table, sorted by run and then by trial number."""

    labels: pd.DataFrame  # one row a run
    rows: NDArray  # each trial's position in the table
    run: NDArray  # each trial's row of `labels`
    trial: NDArray
    resp: NDArray

    def total(self, values: NDArray | None = None) -> NDArray:
        """Each run's sum of a value of its trials, or its number of trials."""
        return np.bincount(self.run, values, len(self.labels))

    def pair_total(self, values: NDArray) -> NDArray:
        """Each run's sum of a value of neighbouring trials. A pair that spans two runs counts for neither."""
        return np.bincount(self.run[1:], values * (self.run[1:] == self.run[:-1]), len(self.labels))

    def places(self) -> NDArray:
        """How many trials of its run come before each trial."""
        length = self.total()
        return np.arange(len(self.run)) - (length.cumsum() - length)[self.run]

    def longest_errors(self) -> NDArray:
        """Each run's greatest number of errors in a row."""
        starts = (self.resp == 1) | (self.places() == 0)
        longest = np.zeros(len(self.labels), int)
        np.maximum.at(longest, self.run[starts], np.bincount(starts.cumsum(), 1 - self.resp)[1:].astype(int))
        return longest

    def only(self, wanted: NDArray) -> "Runs":
        """The same runs, with some of their trials."""
        return Runs(self.labels, self.rows[wanted], self.run[wanted], self.trial[wanted], self.resp[wanted])

    def halved(self) -> "Runs":
        """Each run cut into a first and a second half. The first gets the odd trial."""
        second = 2 * self.places() >= self.total()[self.run]
        labels = self.labels.merge(pd.DataFrame({"half": [1, 2]}), how="cross")
        return Runs(labels, self.rows, 2 * self.run + second, self.trial, self.resp)


def in_order(trials: pd.DataFrame, keep: Sequence[str] = ()) -> Runs:
    """Check and sort a table, leaving out trials without a `resp`. `keep` names further labels of a run."""
    require(trials, ["id", "trial", "resp", *keep])
    if trials.empty:
        raise ValueError("The table has no trials.")
    keys = [name for name in RUN_COLUMNS if name in trials]
    for name in [*keys, "trial"]:
        if missing := trials[name].isna().sum():
            raise ValueError(f"'{name}' is missing in {missing} of the rows, so they have no place in a run.")
    resp, trial = numbers(trials, "resp"), numbers(trials, "trial")
    if (odd := (resp != 0) & (resp != 1) & ~np.isnan(resp)).any():
        found = listed(f"{value:g}" for value in np.unique(resp[odd]))
        raise ValueError(f"'resp' must be 1 for right, 0 for wrong, or missing. It also holds {found}.")

    # In a column of mixed types, 308 and "308" are one label.
    named = trials[keys].astype({name: str for name in keys if trials[name].dtype == object})
    run = named.groupby(keys).ngroup().to_numpy()
    place, distinct = pd.factorize(trial, sort=True)
    rows = np.argsort(run * len(distinct) + place, kind="stable")
    run, trial, resp = run[rows], trial[rows], resp[rows]
    if (repeated := np.flatnonzero((run[1:] == run[:-1]) & (trial[1:] == trial[:-1]))).size:
        where = ", ".join(f"{name} {named[name].iloc[rows[repeated[0]]]}" for name in keys)
        raise ValueError(
            f"Trial {trial[repeated[0]]:.15g} occurs more than once for {where} ({repeated.size} repeated in "
            "all). If the numbers start again in each block or session, number the trials straight through, "
            "or tell the runs apart with a 'task' or 'wave' column."
        )

    first = rows[np.flatnonzero(np.diff(run, prepend=-1))]
    labels = named.iloc[first].reset_index(drop=True)
    for name in keep:
        codes = pd.factorize(trials[name])[0]
        if (codes[rows] != codes[first][run]).any():
            raise ValueError(f"'{name}' changes within a run, so it cannot describe one.")
        labels[name] = trials[name].iloc[first].array
    return Runs(labels, rows, run, trial, resp).only(~np.isnan(resp))


def numbers(trials: pd.DataFrame, name: str) -> NDArray:
    """A column as floats, with NaN where it is missing."""
    require(trials, [name])
    column = trials[name]
    if not pd.api.types.is_numeric_dtype(column):
        present = column.dropna().astype(object)
        if len(present) and as_variable(present).dtype != float:
            raise ValueError(f"'{name}' must hold numbers. It holds {listed(present.unique())}.")
    return column.to_numpy(float, na_value=np.nan)
