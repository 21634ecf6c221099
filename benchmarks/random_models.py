"""Random pairs of a formula and an unbalanced, simulated table, from the whole grammar."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

OF_X = [
    *["x"] * 6,
    "scale(x)",
    "poly(x, 2)",
    "bs(x, df=4)",
    "I(1 * (x > 0))",
]
OF_Z = [
    *["z"] * 4,
    "log(z)",
    "log(z, 2)",
    "sqrt(z)",
    "I(-(z - 1)^2)",
    "I(2^-z)",
    "I(z^2^0.5)",
    "exp(-z^2 / 4)",
    "poly(z, 2, raw=TRUE)",
    "I((z > 1) + (z > 2))",
    "pmin(z, 2)",
    "scale(z, scale=FALSE)",
    "ifelse(z > 1, z, 0)",
]
OF_A = [*["a"] * 4, "C(a, sum)", "C(a, helmert)", "relevel(factor(a), 'a2')"]
OF_B = [*["b"] * 4, "C(b, contr.sum)", "factor(j)"]
FIXED = [
    "{0}",
    "{0} + {1}",
    "{0} * {1}",
    "{0}:{1}",
    "{0}/{1}",
    "{0} + {1} %in% {0}",
    "{0} * {1} + {2}",
    "{0} * {1} - {1}:{0}",
    "{0} * {1} - {1}",
    "{0}:{1}:{2}",
    "{0} + {0}:{1}:{2}",
    "({0} + {1} + {2})^2",
    "({0} + {1}) * {2}",
    "({0} + {1})/{2}",
    "({0} + {1}) * ({0} + {1})",
    "{0} * {1} * {2} - {0}:{1}:{2}",
    "{0}:{1} + {0}:{2}",
    "{0} + {1} + {2} + {3}",
]
RANDOM = [
    "(1 | g)",
    "(x | g)",
    "(1 + z | g)",
    "(0 + x | g)",
    "(x - 1 | g) + (1 | h)",
    "(1 | g) + (0 + x | g)",
    "(1 + x + z || g)",
    "(1 + a || g)",
    "(a | g)",
    "(0 + b | g)",
    "(b + x | g)",
    "(1 + log(z) | g) + (1 | h)",
    "(1 | g) + (1 | h)",
    "(1 | g) + (b | h)",
    "(1 | g/b)",
    "(1 | site/g)",
    "(x | g) + (1 | g:a)",
    "(1 | g) + (1 | h) + (1 | h:b)",
]


@dataclass(frozen=True)
class Case:
    formula: str
    family: str
    weights: str | None
    table: pd.DataFrame
    new: pd.DataFrame  # rows to predict, with other values, other pairs of levels and an unseen one
    wild: bool  # whether x and y are in units from 0.0001 to 100,000, and perhaps far from zero


def random_case(seed: int) -> Case:
    rng = np.random.default_rng([13, seed])
    family = str(rng.choice(["gaussian", "bernoulli", "binomial"], p=[0.6, 0.28, 0.12]))
    table, wild = _table(rng, family)
    parts = rng.permutation([rng.choice(each) for each in (OF_X, OF_Z, OF_A, OF_B)])
    terms = [rng.choice(FIXED).format(*parts), rng.choice(RANDOM), *["offset(pre)"] * (rng.random() < 0.12)]
    right = " + ".join(rng.permutation(terms))
    intercepts = ["{}", "{} - 1", "0 + {}", "-1 + {}", "1 + {}"]
    right = str(rng.choice(intercepts, p=[0.7, 0.1, 0.08, 0.06, 0.06])).format(right)
    responses: dict[str, list[tuple[str, str | None]]] = {
        "gaussian": [*[("y", None)] * 4, ("y", "w"), ("y - pre", None), ("-y", None), ("y * w / 2", None)],
        "bernoulli": [("hit", None), ("hit", None), ("I(k > n / 2)", None)],
        "binomial": [("cbind(k, n - k)", None), ("k / n", "n")],
    }
    response, weights = responses[family][rng.integers(len(responses[family]))]
    new = pd.DataFrame({name: rng.choice(table[name], 6) for name in table.dropna(axis=1)})
    new["site"] = new.g.map(table.groupby("g").site.first())
    new.loc[0, "g"] = "unseen"
    return Case(f"{response} ~ {right}", family, weights, table, new, wild)


def _table(rng: np.random.Generator, family: str) -> tuple[pd.DataFrame, bool]:
    people, items = rng.integers(8, 40), rng.integers(5, 15)
    g = np.arange(people).repeat(rng.integers(4, rng.choice([12, 25, 40]), people))
    rows = len(g)
    a, b, h = (
        rng.choice(3, rows, p=[0.45, 0.3, 0.25]),
        rng.integers(2, size=rows),
        rng.integers(items, size=rows),
    )
    x, z, pre = rng.normal(size=rows), rng.uniform(0.3, 3, rows), rng.normal(0, 0.4, rows)
    sds = rng.choice([0, 0.3, 0.6, 1], 5) * (rng.choice([1, 1, 1, 30]) if family == "gaussian" else 1)
    own, effects = rng.normal(size=(people, 4))[g] * sds[:4], rng.normal(0, 0.3, 5)
    signal = effects @ [np.ones(rows), x, z - 1.5, a - 1, b] + rng.normal(0, sds[4], items)[h]
    signal += own[:, 0] + (own[:, 1] * x + own[:, 2] * b + own[:, 3] * (a == 1)) / 2
    wild = rng.random() < 0.35
    x_unit, y_unit = 10.0 ** rng.integers(-4, 6, 2) if wild else (1, 1)
    n, w = rng.integers(2, 12, rows), rng.uniform(0.5, 3, rows)
    table = pd.DataFrame(
        {
            "g": np.char.mod("p%02d", g),
            "site": np.char.mod("s%d", g % 5),
            "h": np.char.mod("i%02d", h),
            "a": np.char.mod("a%d", a + 1),
            "b": np.char.mod("b%d", b + 1),
            "j": 10 * b + 5,
            "x": (x + wild * rng.choice([0, 1])) * x_unit,
            "z": z,
            "pre": pre * (y_unit if family == "gaussian" else 1),
            "y": (signal + rng.normal(size=rows) + wild * rng.choice([0, 100])) * y_unit,
            "hit": rng.binomial(1, special.expit(signal)),
            "n": n,
            "k": rng.binomial(n, special.expit(signal)),
            "w": w,
        }
    )
    return table.assign(y=table.y.mask(rng.random(rows) < rng.choice([0, 0, 0.05]))), wild
