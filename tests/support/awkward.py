"""A small simulated table for the formulas that libraries get wrong."""

import numpy as np
import pandas as pd


def awkward_table():
    rng = np.random.default_rng(7)
    table = pd.DataFrame({"g": np.repeat(np.arange(301, 325), 30), "k": rng.integers(8, size=720)})
    table["x"], table["z"] = rng.uniform(1, 5, (2, 720)).round(3)
    table["f"], table["h"] = rng.choice(list("abc"), 720), rng.choice(list("pq"), 720)
    u = rng.normal(size=(24, 4))[table.g - 301]
    q = table.h == "q"
    signal = u[:, 0] + 0.7 * u[:, 1] * q + (0.4 + 0.3 * u[:, 2] + 0.3 * u[:, 3] * q) * (table.x - 3)
    signal += (
        0.3 * (table.f == "b") * table.x
        + 0.15 * (table.k - 4)
        + rng.normal(0, 0.4, (24, 8))[table.g - 301, table.k]
    )
    table["y"] = (signal + rng.normal(size=720)).round(3)
    table["hit"] = (signal + rng.logistic(size=720) > 0).astype(int)
    return table
