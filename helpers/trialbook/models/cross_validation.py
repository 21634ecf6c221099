"""Compare models of a 0/1 response on trials that they have not seen, by the IMV.

The InterModel Vigorish is from Domingue and others (2024), doi:10.1007/s11336-024-09977-2.
"""

from collections import Counter
from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import optimize, special

from trialbook.lesson.progress import progress
from trialbook.models.fitting.estimates import estimate_counts
from trialbook.models.fitting.fit import one_thread
from trialbook.models.fitting.separation import Separation
from trialbook.models.formula.design import Design, require_distinct
from trialbook.models.formula.observations import complete_rows, observe
from trialbook.models.formula.terms import parse

SOFTENED = "Separation: where the training trials all agreed, half a trial of each kind was added."


def coin(responses: ArrayLike, probabilities: ArrayLike) -> float:
    """The weight w of the coin whose tosses are as predictable as these responses are from these predictions.

    It solves w log(w) + (1 − w) log(1 − w) = mean log likelihood, with w at least 0.5. Predictions that do
    worse than a fair coin get 0.5.

    >>> round(tb.coin([1, 1, 1, 0], 0.75), 6)
    0.75
    """
    y, p = np.asarray(responses, dtype=float), np.asarray(probabilities, dtype=float)
    if y.size == 0 or not np.isin(y, (0, 1)).all():
        raise ValueError("The responses must each be 0 or 1, with none missing.")
    if p.shape not in ((), y.shape) or not ((p >= 0) & (p <= 1)).all():
        raise ValueError("Give one probability, or one for each response, from 0 to 1 and with none missing.")
    loglik = np.mean(special.xlogy(y, p) + special.xlogy(1 - y, 1 - p))
    if loglik <= np.log(0.5):
        return 0.5
    return optimize.brentq(lambda w: special.entr(w) + special.entr(1 - w) + loglik, 0.5, 1)


def imv(responses: ArrayLike, baseline: ArrayLike, enhanced: ArrayLike) -> float:
    """The expected profit on each unit staked, betting with `enhanced` at odds that `baseline` finds fair.

        IMV = (w1 − w0) / w0,   where w0 and w1 are the two predictions' `coin` weights

    >>> round(tb.imv([1, 1, 1, 0], baseline=0.5, enhanced=0.75), 6)
    0.5
    """
    w0, w1 = coin(responses, baseline), coin(responses, enhanced)
    return (w1 - w0) / w0


@one_thread
def cross_validate(
    formulas: Mapping[str, str], data: pd.DataFrame, folds: int = 10, seed: int = 1
) -> pd.DataFrame:
    """The IMV of each named Bernoulli model over the first, by k-fold cross-validation over trials.

    The trials are dealt at random into folds, and each fold is predicted from the others. `imv` is the mean
    over the folds, and `se` its standard error. `step` and `step_se` are the same for each model's IMV over
    the model just before it. The standard errors are rough, because the training sets overlap.

    >>> models = {"mean": "resp ~ 1", "line": "resp ~ dist"}
    >>> float(tb.cross_validate(models, tb.load("brightness")).imv["line"].round(2))
    0.08
    """
    if not isinstance(formulas, Mapping) or len(formulas) < 2:
        raise ValueError('Name two formulas or more, the baseline first: {"mean": "y ~ 1", "line": "y ~ x"}.')
    parsed = [parse(formula) for formula in formulas.values()]
    if len({formula.response for formula in parsed}) > 1:
        raise ValueError("The formulas must all have the same response.")
    data, dropped = complete_rows(data, [column for formula in parsed for column in formula.columns])
    for note in dropped:
        print(note)
    if not 2 <= folds <= len(data):
        raise ValueError(f"The number of folds must be from 2 to the number of rows, not {folds}.")
    fold = np.random.default_rng(seed).permutation(len(data)) % folds
    weights = pd.DataFrame(index=range(folds), columns=list(formulas), dtype=float)
    with progress(total=weights.size, desc="Cross-validating") as bar:
        for name, formula in formulas.items():
            observations = observe(formula, data, "bernoulli")
            cells, cell = observations.design.cells()
            notes = Counter[str]()
            for k in range(folds):
                held = fold == k
                successes = np.bincount(cell, observations.y * ~held)
                p, fold_notes = _predict_cells(cells, successes, np.bincount(cell, ~held))
                weights.loc[k, name] = coin(observations.y[held], p[cell[held]])
                notes.update(fold_notes)
                bar.update()
            for note, count in notes.items():
                print(f"'{name}', in {count} of {folds} folds. {note}")
    gain = weights.div(weights.iloc[:, 0], axis=0) - 1
    step = weights.pct_change(axis=1)
    table = {"imv": gain.mean(), "se": gain.sem(), "step": step.mean(), "step_se": step.sem()}
    return pd.DataFrame(table).iloc[1:].rename_axis("model")


def _predict_cells(cells: Design, all_successes: NDArray, all_counts: NDArray) -> tuple[NDArray, list[str]]:
    """Fit to the cells that have trials, and give the probability in every cell."""
    seen = all_counts > 0
    training, successes, counts = cells.take(seen), all_successes[seen], all_counts[seen]
    try:
        require_distinct(training.X, training.terms)
    except ValueError as error:
        raise ValueError(
            f"A fold holds all the trials of a rare level: merge it with another. {error}"
        ) from None
    try:
        estimates = estimate_counts(training, successes, counts)
    except Separation as separation:
        # A prediction of certainty would let one held-out miss cost an infinite amount.
        extra = np.zeros(len(seen))
        extra[seen] = separation.cells / separation.cells.sum()
        p, notes = _predict_cells(cells, all_successes + extra / 2, all_counts + extra)
        return p, list(dict.fromkeys([SOFTENED, *notes]))
    return special.expit(estimates.linear(cells)), estimates.trouble(training)
