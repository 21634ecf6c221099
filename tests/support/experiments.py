"""Simulated experiments whose reliability is known."""

import numpy as np
import pandas as pd

import trialbook as tb


def experiment(reliability, people=40, seed=1, unbalanced=False, waves=1, stability=0.7):
    """A tidy table. If unbalanced, people's counts vary fivefold, and the conditions' are as 3 to 1."""
    rng = np.random.default_rng(seed)
    counts = rng.integers(8, 41, (people, 1)) * [3, 1] if unbalanced else np.full((people, 2), 30)
    person_sd = 0.1 * np.sqrt(reliability / (1 - reliability) * (1 / counts).sum(axis=1).mean())
    person, inc = np.divmod(np.repeat(np.arange(2 * people), counts.ravel()), 2)
    speed, trait = rng.normal(size=(2, people))
    tables = []
    for wave in range(1, waves + 1):
        effect = np.sqrt(stability) * trait + np.sqrt(1 - stability) * rng.normal(size=people)
        mean = (0.7 + 0.06 * speed + rng.normal(0, 0.03, people))[person] + inc * (
            0.08 + person_sd * effect[person]
        )
        table = pd.DataFrame({"id": [f"p{j}" for j in person], "wave": wave, "inc": inc})
        table["condition"], table["resp"] = np.where(inc, "hard", "easy"), rng.binomial(1, 0.9, len(inc))
        tables.append(table.assign(rt=rng.normal(mean, 0.1)).sample(frac=1, random_state=rng))
    return pd.concat(tables, ignore_index=True)


def unequally_noisy(seed, people=100, correlation=0.5, ratio=1.0, trials=48, person_sd=0.06):
    """Two sessions. The skewed noise has an SD from 120 to 390 ms, times `ratio` in the second."""
    rng = np.random.default_rng(seed)
    table = tb.simulate.crossed(id=range(people), wave=2, inc=[0, 1], trial=trials)
    true = 0.1 + person_sd * rng.multivariate_normal([0, 0], [[1, correlation], [correlation, 1]], people)
    table["true"] = true[table.id, table.wave - 1]
    table["sd"] = rng.uniform(0.12, 0.39, people)[table.id] * np.where(table.wave == 2, ratio, 1)
    speed = (
        rng.normal(1.2, 0.1, people)[table.id] + rng.normal(0, 0.05, (people, 2))[table.id, table.wave - 1]
    )
    noise = table.sd * (0.6 * rng.normal(size=len(table)) + 0.8 * (rng.exponential(size=len(table)) - 1))
    table = table.assign(id=table.id.astype(str), condition=np.where(table.inc, "hard", "easy"), resp=1)
    return table.assign(rt=speed + table.inc * table.true + noise)
