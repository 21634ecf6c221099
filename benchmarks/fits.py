"""`tb.fit` beside lme4, and `tb.sample` beside brms."""

import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import trialbook as tb
from benchmarks.in_r import fit_in_r
from benchmarks.measure import cold_and_warm
from benchmarks.reference_models import MODELS, WAREHOUSE_SHOTS, read_warehouse_shots

type Row = dict[str, object]
type Case = tuple[str, str, pd.DataFrame, str]

BAYESIAN = ("sleep", "pumps", "egan", "cue8", "geekism_retest", "geekism_validity", "stroop_wave1")
# brms is slow on large tables, so it is stopped after so many times our cold run, or so many seconds.
PATIENCE, LONGEST = 15, 600
SAMPLE_ONCE = """
import sys, time, pandas, trialbook as tb
table, started = pandas.read_pickle(sys.argv[2]), time.perf_counter()
p = tb.sample(sys.argv[1], table, sys.argv[3], quiet=True)
p.fixed, p.variation, (found := p.diagnostics)
print(time.perf_counter() - started, found.rhat, found.ess, found.divergences)
"""


def reference(names: tuple[str, ...] = tuple(MODELS)) -> Iterator[Case]:
    shots = Path(os.environ.get("TRIALBOOK_DATA", "data")).parent / "reference" / f"{WAREHOUSE_SHOTS}.csv.gz"
    for name in names:
        model = MODELS[name]
        if model.table != WAREHOUSE_SHOTS:
            yield name, model.formula, model.prepare(tb.load(model.table)), model.family
        elif shots.exists():
            yield name, model.formula, read_warehouse_shots(shots), model.family
        else:
            yield f"{name}, on shots_sim", model.formula, tb.load("shots_sim"), model.family


def simulated(sizes: tuple[int, ...]) -> Iterator[Case]:
    """Three kinds of model that no lesson fits, with 40 trials for each person."""
    rng = np.random.default_rng(2027)
    for people in sizes:
        design = tb.simulate.crossed(id=people, item=40).assign(
            x=lambda rows: rng.normal(size=len(rows)).round(1)
        )
        for kind, formula, sd, noise in [
            ("slopes", "y ~ x + (1 + x | id)", {"id": [1, 0.4]}, 2.0),
            ("crossed", "y ~ x + (1 | id) + (1 | item)", {"id": [1.0], "item": [0.5]}, 2.0),
            ("binary crossed", "y ~ x + (1 | id) + (1 | item)", {"id": [1.0], "item": [0.5]}, None),
        ]:
            table = tb.simulate.responses(formula, design, [0.5, 0.3], sd, noise=noise, seed=rng)
            yield f"{kind}, {people:,} people", formula, table, "gaussian" if noise else "bernoulli"


def against_lme4(cases: Iterator[Case]) -> Iterator[Row]:
    for warm_up in (
        "rt ~ day + (1 | id)",
        "rt ~ day + (0 + day | id)",
    ):  # R's time leaves out its imports too
        tb.fit(warm_up, tb.load("sleep"))
    totals = np.zeros(2)
    for name, formula, table, family in cases:
        started = time.perf_counter()
        model = tb.fit(formula, table, family, quiet=True)
        ours = time.perf_counter() - started
        theirs, loglik = fit_in_r("lme4", formula, table, family)
        totals += ours, theirs
        yield _times(name, ours, theirs) | {
            "Rows": f"{model.rows:,}",
            "Our log likelihood − theirs": f"{model.loglik - loglik:z.3f}",
        }
        if name == "shots_adjusted":
            rough, _ = fit_in_r("lme4-fast", formula, table, family)
            yield _times("the same, with lme4's rougher `nAGQ = 0`", ours, rough) | {"rows": "", "gap": ""}
    yield _times("**Together**", *totals) | {"rows": "", "gap": ""}


def against_brms(cases: Iterator[Case]) -> Iterator[Row]:
    for name, formula, table, family in cases:
        with TemporaryDirectory() as folder:
            table.to_pickle(rows := f"{folder}/rows.pickle")
            runs = cold_and_warm([sys.executable, "-c", SAMPLE_ONCE, formula, rows, family])
        (cold, *_), (warm, rhat, ess, divergences) = (map(float, run.output.split()) for run in runs)
        limit = round(min(PATIENCE * cold, LONGEST))
        theirs, _ = fit_in_r("brms", formula, table, family, limit)
        over = "over " * (theirs == limit)
        yield {
            "Model": name,
            "Cold, s": cold,
            "Warm, s": warm,
            "Peak MB": runs[0].megabytes,
            "R-hat": f"{rhat:.3f}",
            "ESS": ess,
            "Divergences": int(divergences),
            "brms, s": f"{over}{theirs:.0f}",
            "Times faster, cold": f"{over}{theirs / cold:.1f}",
            "Warm": f"{over}{theirs / warm:.1f}",
        }


def _times(name: str, ours: float, theirs: float) -> Row:
    return {"Model": name, "Ours, s": ours, "lme4, s": theirs, "Times faster": theirs / ours}
