"""Simulated experiments whose reliability is known."""

import numpy as np
import pandas as pd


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
