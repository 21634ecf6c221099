"""Find the results that hang on a few very slow trials, and give each with and without them."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import pandas as pd

from trialbook.reading.trial_rows import count
from trialbook.report import conditions
from trialbook.report.blocks import Alert, Blocks, Table, Unanswerable, bracketed
from trialbook.report.checks import origin
from trialbook.report.differences import Pair
from trialbook.report.study import Study

TITLE, RELIABILITY = "Results that hang on a few trials", "Reliability"
NAMED, LEAST_CHANGE = 5, 0.05


@dataclass(frozen=True)
class Result:
    text: str
    clear: bool  # whether it can be told from zero
    estimate: float = 0
    leeway: float = 0  # how far the estimate may move and be the same result


def hanging(study: Study) -> pd.DataFrame:
    """The results whose verdict changes without the study's strays, or which move by a standard error."""
    changed: dict[str, list[str]] = {}
    # A latent correlation is slow to find, and discounts a noisy person anyway.
    if len(study.strays) and _changed(study, latent=False):
        changed = _changed(study, latent=True)
    return pd.DataFrame.from_dict(changed, "index", columns=["With them", "Without them"]).rename_axis(
        "Result"
    )


def comparison(study: Study, changed: pd.DataFrame) -> Blocks:
    if changed.empty:
        return
    strays = study.strays
    named = [f"{row.rt / 1000:.3g} s ({origin(row)})" for _, row in strays[:NAMED].iterrows()]
    yield Alert(
        f"These results change without {count(len(strays), 'trial')}, far slower than the rest of their "
        f"session. The slowest: {'; '.join(named)}. All else on this page keeps them, unless you --trim."
    )
    yield Table(changed)
    if len(strays) > NAMED:
        rows = {"File": strays.file, "Line": strays.line, "Time (s)": (strays.rt / 1000).map("{:.3g}".format)}
        yield Table(pd.DataFrame(rows).set_axis(strays.id.rename("Person")), "All of these trials")


def beside(changed: pd.DataFrame, name: str) -> Blocks:
    if name in changed.index:
        yield Alert(
            f"This hangs on the few trials named above. Without them, it is {changed.loc[name].iloc[1]}."
        )


def _changed(study: Study, latent: bool) -> dict[str, list[str]]:
    given, changed = dict(_results(study, latent)), {}
    for name, clean in _results(study.without_strays, latent):
        found = given.get(name, Result("cannot be given", False))
        if found.clear != clean.clear or abs(found.estimate - clean.estimate) > clean.leeway:
            changed[name] = [found.text, clean.text]
    return changed


def _results(study: Study, latent: bool) -> Iterator[tuple[str, Result]]:
    for task in study.tasks:
        for times in (measure for measure in task.averages.measures if measure.response == "rt"):
            with suppress(Unanswerable):
                for _, row in times.contrasts.query("at == ''").iterrows():
                    yield task.titled(conditions.contrast_name(row)), _result(row, ",.0f", " ms")
                for term, test in times.tests.iterrows() if len(times.contrasts) > 1 else []:
                    name = task.titled(f"Test of {conditions.term_name(str(term))}")
                    yield name, Result(conditions.statistic(test), test.p < 0.05)
        if (found := task.differences) and found.timed:
            with suppress(Unanswerable):
                yield task.titled(RELIABILITY), _result(found.by_model, ".2f", least=LEAST_CHANGE)
            if len(found.waves) > 1:
                yield from _correlations(found.retest, task.titled("retest"), latent)
    for pair in study.task_pairs:
        yield from _correlations(pair, f"correlation of {' and '.join(map(str, pair.sides))}", latent)


def _correlations(pair: Pair, name: str, latent: bool) -> Iterator[tuple[str, Result]]:
    with suppress(Unanswerable):
        if pair.timed:
            yield f"Observed {name}", _result(pair.observed.loc["effect"], ".2f", least=LEAST_CHANGE)
        if pair.timed and latent:
            yield f"Latent {name}", _result(pair.latent.loc["effect"], ".2f", least=LEAST_CHANGE)


def _result(row: pd.Series, style: str, unit: str = "", least: float = 0) -> Result:
    text, clear = bracketed(row[conditions.ENDS], style, unit), row.lower > 0 or row.upper < 0
    return Result(text, clear, row.estimate, max((row.upper - row.lower) / 4, least))
