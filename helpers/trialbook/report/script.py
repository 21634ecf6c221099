"""The lines of Python that give a report's numbers again. A user's text enters them only through `repr`."""

import textwrap
from collections.abc import Iterator, Mapping
from contextlib import suppress

from trialbook.report.blocks import Blocks, Code, Unanswerable
from trialbook.report.differences import Pair
from trialbook.report.study import Study, Task

ARGUMENTS = {
    "times": "first.query('resp != 0').dropna(subset='rt')",
    "errors": "first.eval('error = 1 - resp'),\n    family='bernoulli'",
}


def call(options: Mapping[str, object]) -> str:
    """The call of `read_trials` with these options."""
    given = {name: each[0] if _single(name, each) else each for name, each in options.items()}  # type: ignore[index]
    arguments = [repr(given.pop("files")), *(f"{name}={value!r}" for name, value in given.items())]
    return "tb.read_trials(\n" + "".join(f"    {argument},\n" for argument in arguments) + ")"


def script(study: Study, reading: str) -> Blocks:
    yield "Run this in a notebook, from the folder where you made the report, and change what you like."
    lines = ["import pandas as pd"] * bool(study.task_pairs) + ["import trialbook as tb", ""]
    lines += [f"trials = {reading}", *_preparation(study)]
    lines += ["by_task = {}"] * bool(study.task_pairs)
    for task in study.tasks:
        lines += ["", *_analysis(task, keep=bool(study.task_pairs))]
    for pair in study.task_pairs:
        lines += ["", f"both = pd.concat([{', '.join(f'by_task[{name!r}]' for name in pair.sides)}])"]
        lines += _correlations(pair, "both", ", across='task'")
    yield Code("\n".join(lines))


def _single(name: str, value: object) -> bool:
    return isinstance(value, list) and len(value) == 1 and name not in ("columns", "sessions")


def _preparation(study: Study) -> Iterator[str]:
    if study.renamed:
        yield f"trials = trials.rename(columns={study.renamed!r})"
    left_out = {"id": study.excluded} | {
        name: rows[name].unique().tolist() for name, rows in study.slips.items()
    }
    for column, labels in left_out.items():
        if labels:
            yield f"trials = trials[~trials[{column!r}].isin({labels!r})]"
    if study.trials.rt.notna().any():
        trimmed = ".where(trials.rt.between({!r}, {!r}))".format(*study.trim) if study.trim else ""
        yield f"trials['rt'] = 1000 * trials.rt{trimmed}  # in ms"


def _analysis(task: Task, keep: bool) -> Iterator[str]:
    design, rows = task.averages, "trials" if task.name is None else "task"
    if task.name is not None:
        yield f"task = trials[trials.task == {task.name!r}]"
    yield f"first = {rows}[{rows}.wave == {design.trials.wave.min()}]"
    models = ["times" if measure.response == "rt" else "errors" for measure in task.fitted]
    for name, measure in zip(models, task.fitted, strict=True):
        variant = f".{measure.variant}" * bool(measure.variant)
        yield f"{name} = tb.fit(\n    {measure.formula!r},\n    {ARGUMENTS[name]},\n){variant}"
    if models:
        tables = [f"model.means({design.factors!r})", "model.anova()"] if design.factors else []
        for factor, by in design.comparisons:
            tables.append(f"model.contrasts({factor!r}{f', by={by!r}' * bool(by)}, adjust='tukey')")
        yield f"for model in [{', '.join(models)}]:" + "  # errors' contrasts are log odds" * (
            "errors" in models
        )
        tables = tables or ["model.predict(first[:1], groups=False)"]
        yield textwrap.indent("\n".join(f"print({table})" for table in tables), "    ")
    if (found := task.differences) and found.answerable:
        scored = rows if found.timed else f"{rows}.eval('rt = 100 * (1 - resp)').assign(resp=1)"
        column = f", by={found.by!r}" * (found.by != "condition")
        yield f"\nusable = tb.effects.usable({scored}, {', '.join(map(repr, found.conditions))}{column})"
        if found.net_of:
            yield f"usable = tb.effects.net_of(usable, {found.net_of!r})"
        yield f"session = {f'by_task[{task.name!r}] = ' * keep}usable[usable.wave == {found.waves[0]}]"
        if found.timed:
            yield "own, people = tb.effects.model(session), tb.effects.observed(session)"
            yield "print(own.variation)\nprint(tb.effects.shrunken(people))"
            yield "print(tb.effects.by_model(own, people))"
        yield "print(tb.effects.by_halves(session))"
        if len(found.waves) > 1:
            yield from _correlations(found.retest, "usable")


def _correlations(pair: Pair, table: str, options: str = "") -> list[str]:
    """Only those that the report could give."""
    lines = []
    with suppress(Unanswerable):
        for kind in ("observed", "latent")[: 1 + pair.timed]:
            getattr(pair, kind)
            lines.append(f"print(tb.effects.{kind}_retest({table}{options}))")
    return lines
