"""What a report says of the conditions' averages. A part yields paragraphs, plots and tables."""

import numpy as np
import pandas as pd

from trialbook.report import plots
from trialbook.report.averages import Measure
from trialbook.report.blocks import Alert, Blocks, Table, Unanswerable, bracketed, p_value
from trialbook.report.study import Task

ENDS = ["estimate", "lower", "upper"]
UNITS = {"rt": ("Time (ms)", 1, ",.0f"), "error": ("Errors (%)", 100, ".1f")}


def table(task: Task) -> Blocks:
    design = task.averages
    columns, panels = {}, {}
    for measure in design.measures:
        title, scale, style = UNITS[measure.response]
        if modelled := measure in task.fitted:
            panels[title] = scale * measure.means[ENDS].set_axis(labels(measure.means.index))
            columns[title] = panels[title].apply(bracketed, axis=1, style=style)
        if measure.response == "error" or not modelled:
            plain = scale * measure.plain_means.set_axis(labels(measure.plain_means.index))
            columns[f"Raw {title.lower()}"] = plain.map(f"{{:{style}}}".format)
    rows = pd.concat(columns, axis=1).fillna("–").rename_axis(", ".join(design.factors) or "Trials")
    yield Table(rows)
    if panels:
        yield (
            f"From {design.trials.id.nunique():,} people. The estimates are a mixed model's, with 95% "
            "intervals. Those allow for how people differ overall, so two may overlap and still differ."
            + " The model's error rate is a typical person's. The raw one is the mean of people's rates."
            * (UNITS["error"][0] in panels)
        )
        if design.factors:
            yield plots.cells(rows.index.tolist(), {k: v.reindex(rows.index) for k, v in panels.items()})
    reasons = [m.outcome for m in design.measures if isinstance(m.outcome, Unanswerable)]
    yield from {str(reason): reason for reason in reasons}.values()
    if [measure.response for measure in design.measures] == ["rt"]:
        yield Alert(
            "Wrong answers are among these times. To leave those out, name their column with --correct."
        )
    if "item" in design.trials and not design.has_items:
        yield Alert(
            "The items are not in the model: they are too few, seldom repeated, or sometimes missing."
        )


def tests(task: Task) -> Blocks:
    design, fitted = task.averages, task.fitted
    if not (fitted and design.factors):
        return
    if design.cells(design.factors) > 2:
        terms = {
            ("Times" if m.response == "rt" else "Errors"): m.tests.apply(statistic, axis=1) for m in fitted
        }
        yield Table(pd.DataFrame(terms).rename(index=term_name).rename_axis("Term"))
    if design.comparisons:
        names = {"rt": "Difference (ms)", "error": "Odds ratio of an error"}
        first = fitted[0].contrasts
        rows = pd.DataFrame({names[m.response]: differences(m) for m in fitted})
        rows = rows.set_axis(first.apply(contrast_name, axis=1)).rename_axis("Contrast")
        overall = (first["at"] == "").to_numpy()
        if overall.any():
            yield Table(rows[overall])
        if not overall.all():
            yield Table(rows[~overall], f"The effect of {design.factors[0]} at each level of the rest")
        if any(design.cells([factor]) > 2 for factor, _ in design.comparisons):
            yield "Where a factor has over two levels, Tukey's method adjusts its intervals and p values."
    for measure in fitted:
        yield f"The model is {measure.formula}" + (", logistic." if measure.response == "error" else ".")
        if any(note.startswith("Singular") for note in measure.model.notes):
            yield "Its fit is singular: these data cannot tell some of its SDs from zero, as is common."


def statistic(test: pd.Series) -> str:
    """A row of `anova`, as a paper gives it."""
    if "F" in test and np.isfinite(test.df2):
        value = f"F({test.df1:.0f},\u00a0{test.df2:.1f})\u00a0=\u00a0{test.F:.2f}"
    else:
        value = f"χ²({test.df1:.0f})\u00a0=\u00a0{test.F * test.df1:.2f}"
    return f"{value}, {p_value(test.p)}"


def differences(measure: Measure, unit: str = "", lead: str = " ") -> pd.Series:
    """Each contrast in words: of times a difference, and of errors an odds ratio."""
    timed, table = measure.response == "rt", measure.contrasts
    ends = table[ENDS] if timed else np.exp(table[ENDS])
    text = ends.apply(bracketed, axis=1, style=",.0f" if timed else ".2f", unit=unit, lead=lead)
    return text + ", " + table.p.map(p_value)


def contrast_name(row: pd.Series) -> str:
    return f"{row.factor}: {row.contrast.replace(' - ', ' − ')}" + (f", at {row['at']}" if row["at"] else "")


def term_name(term: str) -> str:
    return term.replace(":", " × ")


def labels(cells: pd.Index) -> list[str]:
    return [", ".join(map(str, cell)) if isinstance(cell, tuple) else str(cell) for cell in cells]
