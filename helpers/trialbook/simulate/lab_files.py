"""Two simulated flanker studies, saved as untidily as real ones are."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import special

from trialbook.simulate.arguments import require_counts, stream
from trialbook.simulate.mixed import crossed

PRACTICE, LENGTH = 8, 96  # trials in a session
SPEED, SPEED_SD, EFFECT, EFFECT_SD, STABILITY, NOISE = 560, 60, 70, 27, 0.8, 110  # all but one in ms


def exports(folder: str | os.PathLike, people: int = 60, seed: int = 1) -> pd.DataFrame:
    """Write a file for each person and session into a new or empty folder, and return the true test trials.

    The table is what `read_trials` should give, plus each session's `true_effect` in seconds. True effects
    average 70 ms, with an SD of 27 ms and a correlation of 0.8 across sessions. Trial noise is skewed, with
    an SD of 110 ms. A fifth of the people miss the second session, and "007" only guesses. About one trial
    in 100 has no response, and one in 400 follows a lapse of several seconds.
    """
    require_counts(least=10, people=people)
    folder = _empty(folder)
    trials = _trials(people, stream(seed, "exports"))
    for (person, wave), session in trials.groupby(["id", "wave"]):
        _save(session, folder / f"{person}_day{wave}.csv", other_lab=int(person) % 3 == 0)
    (folder / "notes.txt").write_text("Simulated data. Room B has a German Excel.\n", encoding="utf-8")
    return trials[trials.trial > 0].reset_index(drop=True)


def factorial_exports(folder: str | os.PathLike, people: int = 24, seed: int = 1) -> pd.DataFrame:
    """Write a 2 x 2 study of two groups of so many people into a new or empty folder, and return its trials.

    The files, such as older/31.csv, have no header. Their columns are the flanker, the cue, 1 for a right
    answer, and the time in ms. Incongruent flankers cost the younger 60 ms and the older 100 ms, and double
    everyone's odds of an error. A warning cue saves 40 ms on either kind of trial. The older are 150 ms
    slower, and people's trial noise runs from 80 to 160 ms.
    """
    require_counts(least=5, people=people)
    folder, rng = _empty(folder), stream(seed, "factorial_exports")
    trials = crossed(id=2 * people, flanker=["congruent", "incongruent"], cue=["none", "warning"], repeat=40)
    trials = trials.sample(frac=1, random_state=rng).sort_values("id", kind="stable", ignore_index=True)
    inc, warned, older = trials.flanker == "incongruent", trials.cue == "warning", trials.id > people
    speed, cost, saving, both, care, tempted, roused, mixed = rng.normal(size=(8, 2 * people))[
        :, trials.id - 1
    ]
    noise = rng.uniform(80, 160, 2 * people)[trials.id - 1] * _skewed(rng, len(trials))
    ms = SPEED + 150 * older + SPEED_SD * speed + noise
    ms += inc * (60 + 40 * older + 35 * cost) + warned * (25 * saving - 40 + 35 * both * (inc - 0.5))
    logit = -2.8 + 0.5 * care + inc * (np.log(2) + 0.4 * tempted) + warned * 0.4 * (roused + inc * mixed)
    trials = trials.drop(columns="repeat").assign(
        group=np.where(older, "older", "younger"),
        resp=rng.binomial(1, 1 - special.expit(logit)),
        ms=ms.clip(160).round().astype(int),
    )
    for (group, person), rows in trials.groupby(["group", "id"]):
        (folder / group).mkdir(exist_ok=True)
        rows[["flanker", "cue", "resp", "ms"]].to_csv(
            folder / group / f"{person}.csv", header=False, index=False
        )
    return trials


def _empty(folder: str | os.PathLike) -> Path:
    path = Path(folder)
    if path.exists() and any(path.iterdir()):
        raise ValueError(f"'{path}' is not empty. Simulated files must not get among real ones.")
    path.mkdir(parents=True, exist_ok=True)
    return path


def _skewed(rng: np.random.Generator, n: int) -> np.ndarray:
    """Noise with a long right tail, a mean of 0 and an SD of 1."""
    return 0.6 * rng.normal(size=n) + 0.8 * (rng.exponential(size=n) - 1)


def _trials(people: int, rng: np.random.Generator) -> pd.DataFrame:
    trials = crossed(person=range(people), wave=2, trial=range(1 - PRACTICE, LENGTH + 1))
    trials = trials[(trials.wave == 1) | (trials.person % 5 != 4)]
    n, own = len(trials), (trials.person, trials.wave - 1)
    speed, effect = rng.multivariate_normal(
        [0, 0], [[1, STABILITY], [STABILITY, 1]], (2, people), method="cholesky"
    )
    effect = (EFFECT + EFFECT_SD * effect)[own]
    shuffled = pd.Series(rng.random(n), trials.index).groupby([*own, trials.trial > 0]).rank()
    inc = shuffled.to_numpy(int) % 2
    noise = NOISE * _skewed(rng, n)
    ms = ((SPEED + SPEED_SD * speed)[own] + effect * inc + noise).clip(160)
    ms += (rng.random(n) < 1 / 400) * rng.uniform(3000, 9000, n)
    guessing, answered = (trials.person == 6).to_numpy(), rng.random(n) > 0.01
    ms = np.where(guessing, rng.uniform(120, 400, n), ms)
    carelessness = rng.spawn(1)[0].uniform(0.2, 1.8, people + 1)[trials.person]
    right = rng.random(n) < np.where(guessing, 0.5, 1 - carelessness * (0.03 + 0.05 * inc))
    return pd.DataFrame(
        {
            "id": (trials.person + 1).map("{:03}".format),
            "wave": trials.wave,
            "trial": trials.trial,
            "condition": np.where(inc, "incongruent", "congruent"),
            "resp": (right & answered).astype(int),
            "rt": np.where(answered, ms.round(1) / 1000, np.nan),
            "true_effect": np.where(guessing, 0, effect / 1000),
        }
    )


def _save(session: pd.DataFrame, path: Path, other_lab: bool) -> None:
    rows = pd.DataFrame(
        {
            "subject": session.id,
            "phase": np.where(session.trial > 0, "test", "practice"),
            "flanker": session.condition,
            "correct": session.resp.map({1: "Y", 0: "N"}) if other_lab else session.resp.astype(str),
            "rt": 1000 * session.rt,
        }
    )
    welcome = pd.DataFrame({"subject": session.id.iloc[:1], "phase": "welcome", "rt": 12_480.0})
    rows = pd.concat([welcome, rows])[rows.columns]
    if other_lab:
        table = rows.rename(columns=str.upper).to_csv(
            index=False, float_format="%.1f", sep=";", decimal=",", na_rep="NULL", lineterminator="\n"
        )
        path.write_text(f"Flanker task, room B;;;;\n;;;;\n{table}", encoding="utf-8-sig", newline="\r\n")
    else:
        rows.to_csv(path, index=False, float_format="%.1f", lineterminator="\n")
