"""Decide which of a user's rows are trials and in which order, and account for all the others."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from trialbook.columns import listed
from trialbook.options import Option, OptionError
from trialbook.reading import values
from trialbook.reading.files import natural
from trialbook.reading.where import unwanted


def count(n: int, one: str, many: str = "") -> str:
    return f"{n:,} {one if n == 1 else many or one + 's'}"


def select(
    rows: pd.DataFrame,
    *,
    person: str | None,
    measured: list[str],
    essential: list[str],
    where: Mapping,
    decimal: str | None,
    unnamed: list[str],
    notes: list[str],
) -> pd.DataFrame:
    """The rows that are trials, with "" for each missing value. A trial has a value in every `essential`."""
    keys = rows.apply(values.each_distinct, convert=values.key)
    missing = keys.isin(values.MISSING)
    missing[measured] = keys[measured].isin(values.NO_VALUE)
    if person:
        missing[person] &= keys[person] != "na"  # someone's initials
    reasons = {"with nothing in any named column": (keys == "").all(axis=1)}
    for column, given in where.items():
        reasons |= unwanted(rows[column], given, decimal)
    # A task may have had no times. But a named column that holds only "undefined" was never filled in.
    for column in dict.fromkeys([*essential, *measured]):
        held = sorted(set(rows[column].unique()) - {""})
        if missing[column].all() and (held or column in essential or len(measured) == 1):
            others = listed([*rows.columns.drop(column), *unnamed], most=40)
            raise ValueError(
                f"'{column}' holds only {listed(held) if held else 'blanks'}. Is it another column that you "
                f"want? The others are {others}."
            )
    reasons |= {f"with no value in '{column}'": missing[column] for column in essential}
    if person:
        reasons["with no person and no response"] = missing[[person, *measured]].all(axis=1)

    kept = np.ones(len(rows), bool)
    for reason, applies in reasons.items():
        if dropped := (kept & applies.to_numpy()).sum():
            notes.append(f"Dropped {count(dropped, 'row')} {reason}.")
        kept &= ~applies.to_numpy()
    if not kept.any():
        raise ValueError(" ".join(["No row is a trial.", *notes]))
    if len(lost := rows.index.unique("source").difference(rows[kept].index.unique("source"))):
        notes.append(f"That leaves no trial from {listed(lost, most=20)}.")
    return rows.mask(missing, "")[kept]


def one_file_each(table: pd.DataFrame, run: list[str], join: bool, notes: list[str]) -> pd.DataFrame:
    """Drop copies, and refuse to pool the files of a `run` unasked: they may be different sessions."""
    rows = table[run].reset_index("source")
    if not (shared := rows.groupby(run).source.transform("nunique").to_numpy() > 1).any():
        return table
    place, content = [*run, "source"], pd.util.hash_pandas_object(table[shared], index=False).to_numpy()
    runs = rows[shared].assign(content=content).groupby(place, sort=False).content.agg(tuple).reset_index()
    copies = runs[runs.duplicated([*run, "content"])]
    if len(copies) and table.rt.notna().any():  # without times, two blocks can be alike by chance
        copied = pd.MultiIndex.from_frame(rows[place]).isin(pd.MultiIndex.from_frame(copies[place]))
        names = listed(copies.source.unique())
        notes.append(f"Dropped {count(copied.sum(), 'row')} in {names} as an exact copy of another file's.")
        table, runs = table[~copied], runs.drop(copies.index)
    for (person, *_), own in runs.groupby(run):
        if len(own) > 1 and not join:
            raise OptionError(
                f"'{person}' has trials in {listed(own.source)}. Tell sessions or tasks apart with ",
                Option(session="COLUMN"),
                ", ",
                Option(task="COLUMN"),
                " or ",
                Option(from_name="{id}_{session}"),
                ". If they are parts of one session, give ",
                Option(join=True),
                ".",
            )
    return table


def in_order(
    table: pd.DataFrame, run: list[str], ordering: pd.DataFrame, decimal: str | None
) -> pd.DataFrame:
    """Sorted by person, wave, task, file and the user's order, with each run's trials numbered from 1."""
    ids = sorted(table.id.unique(), key=lambda label: (natural(label), label))
    keys = [table.id.map({label: rank for rank, label in enumerate(ids)})]
    keys += [pd.factorize(table[column], sort=True)[0] for column in run[1:]]
    keys.append(pd.factorize(table.index.get_level_values("source"))[0])
    for _, column in ordering.reindex(table.index).items():
        values.refuse(column, column == "", "Every trial needs its place in the order.")
        keys.append(values.places(column, decimal))
    if len(ordering.columns):
        tied = pd.DataFrame(np.column_stack(keys), table.index).duplicated()
        advice = (
            "That person already has a trial there. If it restarts in each block, give ",
            Option(order=["block", "trial"]),
            "; if in each session, ",
            Option(session="COLUMN"),
            ". Or leave the order out.",
        )
        values.refuse(column, tied, *advice)
    table = table.iloc[np.lexsort(keys[::-1])]
    table.insert(2, "trial", table.groupby(run).cumcount() + 1)
    return table
