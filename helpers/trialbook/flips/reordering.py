"""What a study would have found if its answers had come in a random order, or in a streaky one."""

import numpy as np
import pandas as pd

from trialbook.flips.sequences import in_order
from trialbook.simulate.arguments import require_fractions, stream


def reorder(
    trials: pd.DataFrame, streakiness: float = 0.0, seed: int | np.random.Generator = 1
) -> pd.DataFrame:
    """Simulate a new order for each run's right and wrong answers. Its length and accuracy stay as they are.

    The errors go to the trials with the worst luck. As in `tb.simulate.children`, luck is a standard normal
    draw that carries over to the next trial with a correlation that is the person's own, in every task and
    wave: `true_streakiness`, uniform between 0 and `streakiness`. At 0 this is a shuffle, with all orders
    equally likely.

    The result has the columns that name a run, and `trial`, `resp` and `true_streakiness`.

    >>> run = pd.DataFrame({"id": 1, "trial": range(10), "resp": [0, 0, 0, 1, 1, 1, 1, 1, 1, 1]})
    >>> int(tb.flips.reorder(run).resp.sum())
    7
    """
    require_fractions(streakiness=streakiness)
    runs, rng = in_order(trials), stream(seed, "reorder")
    person, people = pd.factorize(runs.labels.id)
    carry = streakiness * rng.random(len(people))[person[runs.run]]
    luck, place = rng.normal(size=len(runs.run)), runs.places()
    for _, now in sorted(pd.Series(place).groupby(place).indices.items())[1:]:
        luck[now] = carry[now] * luck[now - 1] + np.sqrt(1 - carry[now] ** 2) * luck[now]
    resp = np.empty(len(luck), int)
    resp[np.lexsort([luck, runs.run])] = place >= runs.total(1 - runs.resp)[runs.run]
    labels = runs.labels.iloc[runs.run].reset_index(drop=True)
    return labels.assign(trial=trials.trial.iloc[runs.rows].array, resp=resp, true_streakiness=carry)
