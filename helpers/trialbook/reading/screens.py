"""Notice a file with a row for each screen, in which a fixation cross would count as a wrong answer."""

import numpy as np
import pandas as pd

from trialbook.columns import listed
from trialbook.options import Option, OptionError

SCREEN = r"(?i)fixation|instruction|feedback|blank|^(?:fix|iti|isi)$"
MOST_KINDS, LEAST_ROWS = 12, 4


def require_trials(trials: pd.DataFrame, others: pd.DataFrame) -> None:
    """Refuse if one of the `others`, the columns that were not named, marks rows that hold no response.

    Timeouts hold none either. But they are not named as screens are, and do not come once in every trial.
    """
    suspects = []
    for name, column in others.items():
        if 1 < column.nunique() <= MOST_KINDS:
            idle = [kind for kind, rows in trials.groupby(column.to_numpy()) if _idle(rows)]
            live = ~column.isin(idle)
            named = pd.Series(idle, dtype=str).str.contains(SCREEN).any()
            if idle and live.any() and (named or _regular(live.to_numpy())):
                suspects.append((named, str(name), idle, column[live].unique().tolist()))
    if suspects:
        _, name, idle, rest = max(suspects, key=lambda suspect: suspect[0])
        raise OptionError(
            f"These files seem to have a row for each screen: where '{name}' is {listed(idle, 'or')}, nobody "
            "responds. Say which rows are trials, as in ",
            Option(where={name: rest[0] if len(rest) == 1 else f"not {idle[0]}"}),
            ". If they all are, give ",
            Option(keep=[name]),
            ".",
        )


def _idle(rows: pd.DataFrame) -> bool:
    """Whether no answer is right, or a clock set the times."""
    never = (rows.resp == 0).all()
    return never or (rows.rt.count() >= 2 * LEAST_ROWS and rows.rt.std() < 0.01 * rows.rt.mean())


def _regular(live: np.ndarray) -> bool:
    """Whether the same number of idle rows stands between nearly every two live ones."""
    gaps = np.diff(np.flatnonzero(live))
    return len(gaps) >= LEAST_ROWS and np.median(gaps) > 1 and np.mean(gaps == np.median(gaps)) > 0.8
