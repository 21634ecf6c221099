"""The chance of a right answer on each trial, by two accounts that a flip rate can be held against."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import special

from trialbook.flips.sequences import Runs, in_order, numbers
from trialbook.models.fitting.estimates import fitted_chances
from trialbook.models.formula.functions import natural_spline

ABILITIES = np.linspace(-6, 6, 61)


def trend(runs: Runs) -> NDArray:
    """Everyone's accuracy along each task: the logistic regression `resp ~ ns(trial, 3) + site`.

    It is fitted to each task and wave apart, and has a term for the site if the runs are labelled with one.
    """
    sitting, site = _codes(runs.labels, ["task", "wave"]), _codes(runs.labels, ["site"])
    place, trial = pd.factorize(runs.trial, sort=True)
    shape = (sitting.max() + 1, site.max() + 1, max(len(trial), 1))
    cell, distinct = pd.factorize(np.ravel_multi_index((sitting[runs.run], site[runs.run], place), shape))
    sitting, site, place = np.unravel_index(distinct, shape)
    count, right = np.bincount(cell), np.bincount(cell, runs.resp)
    chance = np.empty(len(distinct))
    for own in pd.Series(sitting).groupby(sitting).indices.values():
        design = pd.get_dummies(site[own]).to_numpy(float)
        met, which = np.unique(trial[place[own]], return_inverse=True)
        if len(met) > 1:
            design = np.hstack([design, natural_spline(met, min(3, len(met) - 1), _state={})[which]])
        chance[own] = fitted_chances(design, right[own], count[own])
    return chance[cell]


def anchor(trials: pd.DataFrame) -> pd.DataFrame:
    """Each trial's `chance` of a right answer, from its run's `ability` and its item's parameters.

        chance = guessing + (1 − guessing) × expit(discrimination × (ability − difficulty))

    The table needs those three item columns. Ability is the posterior mean under a normal prior with mean 0
    and SD 2, which keeps a run without errors finite. The result has the table's index, to be joined to it.
    """
    runs = in_order(trials)
    names = ["difficulty", "discrimination", "guessing"]
    given = pd.DataFrame({name: numbers(trials, name)[runs.rows] for name in names})
    if not np.isfinite(given).all(axis=None) or not given.guessing.between(0, 1, inclusive="left").all():
        raise ValueError("Every scored trial needs a difficulty, a discrimination, and a guessing in [0, 1).")
    item = given.groupby(names, sort=False).ngroup().to_numpy()
    items = given.drop_duplicates().to_numpy().T
    log_posterior = np.empty((len(ABILITIES), len(runs.labels)))
    outcome = 2 * item + runs.resp.astype(int)
    for row, ability in enumerate(ABILITIES):
        right = np.clip(_chance(ability, *items), 1e-12, 1 - 1e-12)
        log_posterior[row] = runs.total(np.log([1 - right, right]).T.ravel()[outcome]) - ability**2 / 8
    estimate = (ABILITIES @ special.softmax(log_posterior, axis=0))[runs.run]
    found = np.full((len(trials), 2), np.nan)
    found[runs.rows] = np.column_stack([estimate, _chance(estimate, *given.to_numpy().T)])
    return pd.DataFrame(found, trials.index, ["ability", "chance"])


def _chance(
    ability: NDArray | float, difficulty: NDArray, discrimination: NDArray, guessing: NDArray
) -> NDArray:
    return guessing + (1 - guessing) * special.expit(discrimination * (ability - difficulty))


def _codes(labels: pd.DataFrame, names: list[str]) -> NDArray:
    present = [name for name in names if name in labels]
    return (
        labels.groupby(present, dropna=False).ngroup().to_numpy() if present else np.zeros(len(labels), int)
    )
