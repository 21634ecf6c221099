"""The methods and results of a report, as paragraphs to paste into a paper."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib.metadata import version

import pandas as pd

from trialbook.reading.trial_rows import count
from trialbook.report import conditions
from trialbook.report.blocks import Blocks, Quotation, Unanswerable, bracketed
from trialbook.report.differences import Differences, Pair
from trialbook.report.study import Study, Task

CI = ", 95% CI "
MOST_SAID = 4  # cells. More belong in the table


def paragraphs(study: Study, hanging: pd.DataFrame) -> Blocks:
    results = [" ".join(_results(task)) for task in study.tasks]
    results.append(" ".join(s for pair in study.task_pairs for s in _correlations(pair)))
    if not any(results):
        return
    yield "Read these before you paste them: they know your files, and nothing else about your study."
    yield Quotation(" ".join(["Method.", *_methods(study)]))
    for task, text in zip([*study.tasks, None], results, strict=True):
        if text:
            yield Quotation(f"{task.titled('Results') if task else 'Across tasks'}. {text}")
    if len(hanging):
        changed = "; ".join(f"{name}, {row.iloc[1]}" for name, row in hanging.iterrows())
        yield Quotation(
            f"Some results depended on {count(len(study.strays), 'extreme time')}. Without those they were: "
            f"{changed}."
        )


def _methods(study: Study) -> Iterator[str]:
    trials = pd.concat(task.averages.trials for task in study.tasks)
    groups = trials.groupby("group").id.nunique() if "group" in trials else pd.Series()
    yield (
        f"We analysed {len(trials):,} trials from {trials.id.nunique():,} participants"
        + f" ({', '.join(f'{name}: {n:,}' for name, n in groups.items())})" * (len(groups) > 1)
        + " at their first session" * (study.trials.wave.nunique() > 1)
        + f", after excluding {count(len(study.excluded), 'participant')}" * bool(study.excluded)
        + "."
    )
    models: dict[tuple[str, str, str], list] = {}
    for task in study.tasks:
        for measure in task.fitted:
            models.setdefault((measure.response, measure.formula, measure.variant), []).append(task.name)
    if timed := [m for task in study.tasks for m in task.fitted if m.response == "rt"]:
        left_out = ["errors"] * bool(trials.resp.notna().any()) + ["trials without a response"]
        left_out += ["times outside {:g} to {:g} s".format(*study.trim)] if study.trim else []
        share = 1 - sum(len(m.trials) for m in timed) / sum(len(m.design.trials) for m in timed)
        yield f"The analysis of times left out {_joined(left_out)} ({share:.1%} of the trials)."
    for (response, formula, variant), names in models.items():
        where = f" in {_joined(names)}" * (len(names) < len(study.tasks))
        if response == "rt":
            yield (
                f"Times{where} were fitted with the linear mixed model {formula}, by REML, with type III "
                "tests and Satterthwaite's degrees of freedom."
            )
        else:
            yield (
                f"Errors{where} were fitted with the logistic mixed model {formula}, by the Laplace "
                f"approximation, with {'Wald tests' if variant else 'tests that allow for the small sample'}."
            )
    if any(task.averages.cells([f]) > 2 for task in study.tasks for f, _ in task.averages.comparisons):
        yield "Pairwise contrasts were adjusted by Tukey's method."
    if any(
        task.differences and task.differences.answerable and task.differences.timed for task in study.tasks
    ):
        yield (
            "Individual differences were estimated from a model with random intercepts and slopes in which "
            "each participant had their own residual variance."
        )
    yield f"The analyses used trialbook {version('trialbook')}."


def _results(task: Task) -> Iterator[str]:
    for measure in task.fitted:
        timed = measure.response == "rt"
        what = "response times" if timed else "errors"
        if len(means := measure.means) <= MOST_SAID:
            _, scale, style = conditions.UNITS[measure.response]
            each = [
                bracketed(scale * row, style, " ms" if timed else "%", CI)
                + f", for {cell}" * (len(means) > 1)
                for cell, row in zip(
                    conditions.labels(means.index), means[conditions.ENDS].to_numpy(), strict=True
                )
            ]
            yield f"The {'mean response time' if timed else 'typical error rate'} was {'; '.join(each)}."
        if not measure.design.factors:
            continue
        for clear in (True, False):
            tests = measure.tests[(measure.tests.p < 0.05) == clear]
            if found := [
                f"{_term(str(name))}, {conditions.statistic(test)}" for name, test in tests.iterrows()
            ]:
                yield f"The {what} showed {'' if clear else 'no clear '}evidence of {'; '.join(found)}."
        if len(overall := measure.contrasts.query("at == ''")):
            sizes = conditions.differences(measure, " ms" * timed, CI)[overall.index]
            against = overall.contrast.str.replace(" - ", " minus " if timed else " against ")
            named = " (" + overall.factor + ")" if len(measure.design.factors) > 1 else ""
            parts = "; ".join(sizes + ", for " + against + named)
            yield f"The {'difference' if timed else 'odds ratio of an error'} was {parts}."
    if found_in_people := task.differences:
        yield from _differences(found_in_people)


def _differences(found: Differences) -> Iterator[str]:
    with suppress(Unanswerable):
        baseline, other = found.conditions
        yield (
            f"Participants' own effects on {'time' if found.timed else 'errors'} ({other} minus {baseline}) "
            f"had a {'model-based' if found.timed else 'split-half'} reliability of "
            f"{bracketed(found.reliability, '.2f', lead=CI)}."
        )
    if len(found.waves) > 1:
        yield from _correlations(found.retest)


def _correlations(pair: Pair) -> Iterator[str]:
    with suppress(Unanswerable):
        yield (
            f"The effects {' and '.join(pair.places)} (n = {len(pair.effects):,}) correlated "
            f"{bracketed(pair.observed.loc['effect'], '.2f', lead=CI)}."
        )
        if pair.timed:
            yield f"Their latent correlation was {bracketed(pair.latent.loc['effect'], '.2f', lead=CI)}."


def _term(name: str) -> str:
    return f"an interaction of {_joined(name.split(':'))}" if ":" in name else f"an effect of {name}"


def _joined(words: Iterable[object]) -> str:
    *most, last = map(str, words)
    return f"{', '.join(most)} and {last}" if most else last
