"""`read_trials`: from the files that an experiment saved to the book's tidy table."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from trialbook.columns import listed
from trialbook.options import Option, OptionError
from trialbook.reading import formats, values
from trialbook.reading.files import Files, find, name_parts, natural
from trialbook.reading.header import NoHeader, NoTable


def read_trials(
    files: Files,
    *,
    id: str | None = None,
    condition: str | None = None,
    rt: str | None = None,
    correct: str | None = None,
    session: str | None = None,
    order: str | Sequence[str] | None = None,
    from_name: str | None = None,
    where: Mapping[str, object] | None = None,
    rt_unit: str | None = None,
    correct_value: object = None,
    encoding: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    join: bool = False,
    quiet: bool = False,
) -> pd.DataFrame:
    """Read CSV, TSV, Excel or jsPsych JSON files into one table: id, wave, trial, condition, resp and rt.

    `files` is a file, a folder, a pattern such as "data/*.csv", or a list of them. `id`, `condition`, `rt`,
    `correct`, `session` and `order` name your columns. Without `order`, trials are in the order of the rows.

        from_name       what the file names hold, as in "{id}" or "sub-{id}_day{session}_*"
        where           which rows are trials, as in {"phase": "test"} or {"block": [1, 2]}
        rt_unit         "s", "ms" or "us". Seconds unless told, and refused if that is not believable
        correct_value   what marks a right answer, if not 1, TRUE, Y, correct or the like
        encoding        of text files, such as "cp1252". By default UTF-8, or as a byte-order mark says
        decimal         "." or ",", for the rare file whose numbers leave it open
        sheet           the one sheet of a workbook to read
        join            True if a person's several files are parts of one session

    A time of zero or less means that there was no response: the trial stays, and its `rt` is missing.
    What was kept and dropped is printed, unless `quiet`, and is in the table's `attrs["notes"]`.

        tb.read_trials("data", from_name="{id}", condition="type", rt="RT", correct="ACC", rt_unit="ms")
    """
    roles = {"id": id, "wave": session, "condition": condition, "resp": correct, "rt": rt}
    named = {role: column for role, column in roles.items() if column is not None}
    ordering = [order] if isinstance(order, str) else list(order or [])
    _require_options(named, from_name or "", where or {}, rt_unit, decimal)
    notes: list[str] = []
    columns = list(dict.fromkeys([*named.values(), *ordering, *(where or {})]))
    rows, from_names = _gather(files, columns, from_name, encoding, sheet, notes)
    total, sources = len(rows), len(from_names)
    rows = _trial_rows(rows, named, where or {}, notes)

    text = {role: rows[column] for role, column in named.items()}
    for field, part in from_names.items():
        in_rows = part.reindex(rows.index, level="source").rename("the file name")
        text["wave" if field == "session" else "id"] = in_rows
    for role, needs in [("id", "its person"), ("wave", "its session")]:
        if role in text:
            values.refuse(text[role], text[role] == "", f"Every trial needs {needs}.")
    table = pd.DataFrame(
        {
            "id": values.people(text["id"], notes),
            "wave": values.waves(text["wave"], notes) if "wave" in text else 1,
            "condition": _conditions(text["condition"], notes) if condition else np.nan,
            "resp": values.right_or_wrong(text["resp"], correct_value, notes) if correct else np.nan,
            "rt": values.seconds(text["rt"], rt_unit, decimal).where(lambda t: t > 0) if rt else np.nan,
        }
    )
    if rt:
        values.require_believable(table.rt.rename(rt), table.id, rt_unit)
    table = _in_order(_one_file_each(table, join, notes), rows[ordering], decimal)

    if rt and (untimed := table.rt.isna().sum()):
        notes.append(f"Kept {_count(untimed, 'trial')} without a time (blank, zero or negative) as missing.")
    people, waves = _count(table.id.nunique(), "person", "people"), _count(table.wave.nunique(), "session")
    notes = [
        f"Read {_count(total, 'row')} from {_count(sources, 'table')}.",
        *(f"{note[:-1]}, in {n} tables." if n > 1 else note for note, n in Counter(notes).items()),
        f"Kept {_count(len(table), 'trial')}: {people}, {waves}.",
    ]
    if not quiet:
        print(*notes, sep="\n")
    table.attrs["notes"] = notes
    return table


def _require_options(
    named: dict[str, str], from_name: str, where: Mapping, rt_unit: str | None, decimal: str | None
) -> None:
    if not isinstance(from_name, str) or not isinstance(where, Mapping):
        raise TypeError('Write these options as in from_name="{id}" and where={"phase": "test"}.')
    if ("id" in named) == ("{id}" in from_name):
        raise OptionError(
            "Name the person once: by a column, ",
            Option(id="COLUMN"),
            ", or by the file, ",
            Option(from_name="{id}"),
            ".",
        )
    if "wave" in named and "{session}" in from_name:
        raise ValueError("Name the session once: by a column or by the file name, and not both.")
    if not named.keys() & {"rt", "resp"}:
        raise OptionError(
            "Name the responses, with ", Option(rt="COLUMN"), ", ", Option(correct="COLUMN"), " or both."
        )
    if rt_unit not in (None, *values.PER_SECOND):
        raise ValueError(f"rt_unit is {listed(values.PER_SECOND, 'or')}, not '{rt_unit}'.")
    if decimal not in (None, ".", ","):
        raise ValueError(f"decimal is '.' or ',', not '{decimal}'.")


def _gather(
    files: Files,
    columns: list[str],
    from_name: str | None,
    encoding: str | None,
    sheet: str | None,
    notes: list[str],
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Every row's text, by `source` and `line`, and what each source's file name holds."""
    tables: dict[str, pd.DataFrame] = {}
    parts: dict[str, dict[str, str]] = {}
    without = {}
    for export in find(files, notes):
        try:
            found = formats.read(export, columns, encoding, sheet, notes)
        except NoHeader as error:
            if export.named:
                raise
            if not isinstance(error, NoTable):
                raise ValueError(f"{error} If it is no file of trials, move it out of the folder.") from None
            without[export.name] = error
            continue
        tables |= found
        parts |= dict.fromkeys(found, name_parts(export, from_name) if from_name else {})
    if not tables:
        raise next(iter(without.values()))
    if without:
        notes.append(f"Skipped, as holding none of the named columns: {listed(without, most=20)}.")
    rows = pd.concat(tables, names=["source", "line"])
    if rows.empty:
        raise ValueError(f"There are no rows under the header in {listed(tables)}.")
    if bare := [name for name, table in tables.items() if table.empty]:
        notes.append(f"Found no rows under the header in {listed(bare, most=20)}.")
    rows = pd.DataFrame({name: values.each_distinct(column, values.tidy) for name, column in rows.items()})
    return rows, pd.DataFrame(list(parts.values()), index=list(parts))


def _trial_rows(rows: pd.DataFrame, named: dict[str, str], where: Mapping, notes: list[str]) -> pd.DataFrame:
    """The rows that are trials, with "" for each missing value. Every other row is counted in a note."""
    keys = pd.DataFrame({name: values.each_distinct(column, values.key) for name, column in rows.items()})
    measured = [named[role] for role in ("rt", "resp") if role in named]
    missing = keys.isin(values.MISSING)
    missing[measured] = keys[measured].isin(values.NO_VALUE)
    if "id" in named:
        missing[named["id"]] &= keys[named["id"]] != "na"  # someone's initials
    reasons = {
        "with nothing in any named column": (keys == "").all(axis=1),
        "repeating the header": (keys == values.key(rows.columns.to_series())).all(axis=1),
    }
    for column, given in where.items():
        wanted = [str(each) for each in (given if pd.api.types.is_list_like(given) else [given])]
        wanted_keys = values.key(pd.Series(wanted, dtype=str))
        if not (found := wanted_keys.isin(keys[column].unique())).all():
            held = listed(rows[column].unique(), most=12)
            raise ValueError(f"'{column}' never holds '{wanted[found.argmin()]}'. It holds {held}.")
        reasons[f"where '{column}' is not {listed(wanted, 'or')}"] = ~keys[column].isin(wanted_keys)
    for column in [named[role] for role in ("condition", "resp") if role in named]:
        reasons[f"with no value in '{column}'"] = missing[column]
    if "id" in named:
        reasons["with no person and no response"] = missing[[named["id"], *measured]].all(axis=1)

    kept = np.ones(len(rows), bool)
    for reason, applies in reasons.items():
        if dropped := (kept & applies.to_numpy()).sum():
            notes.append(f"Dropped {_count(dropped, 'row')} {reason}.")
        kept &= ~applies.to_numpy()
    if not kept.any():
        raise ValueError(" ".join(["No row is a trial.", *notes]))
    if len(lost := rows.index.unique("source").difference(rows[kept].index.unique("source"))):
        notes.append(f"That leaves no trial from {listed(lost, most=20)}.")
    return rows.mask(missing, "")[kept]


def _conditions(column: pd.Series, notes: list[str]) -> pd.Series:
    labels = values.labels(column, notes)
    return labels.astype(int) if labels.str.fullmatch(r"0|-?[1-9]\d{0,8}").all() else labels


def _one_file_each(table: pd.DataFrame, join: bool, notes: list[str]) -> pd.DataFrame:
    """Drop copies, and refuse to pool a person's files unasked: they may be different sessions."""
    rows = table.reset_index("source")
    if not (shared := rows.groupby(["id", "wave"]).source.transform("nunique").to_numpy() > 1).any():
        return table
    content = pd.util.hash_pandas_object(table[shared], index=False).to_numpy()
    runs = rows[shared].assign(content=content).groupby(["id", "wave", "source"], sort=False).content
    runs = runs.agg(tuple).reset_index()
    copies = runs[runs.duplicated(["id", "wave", "content"])]
    if len(copies) and table.rt.notna().any():  # without times, two blocks can be alike by chance
        place = ["id", "wave", "source"]
        copied = pd.MultiIndex.from_frame(rows[place]).isin(pd.MultiIndex.from_frame(copies[place]))
        names = listed(copies.source.unique())
        notes.append(f"Dropped {_count(copied.sum(), 'row')} in {names} as an exact copy of another file's.")
        table, runs = table[~copied], runs.drop(copies.index)
    for (person, _), own in runs.groupby(["id", "wave"]):
        if len(own) > 1 and not join:
            raise OptionError(
                f"'{person}' has trials in {listed(own.source)}. Tell sessions apart with ",
                Option(session="COLUMN"),
                " or ",
                Option(from_name="{id}_{session}"),
                ". If they are parts of one session, give ",
                Option(join=True),
                ".",
            )
    return table


def _in_order(table: pd.DataFrame, ordering: pd.DataFrame, decimal: str | None) -> pd.DataFrame:
    """Sorted by person, wave, file and the user's order, with the trials numbered from 1."""
    ids = sorted(table.id.unique(), key=lambda label: (natural(label), label))
    person = table.id.map({label: rank for rank, label in enumerate(ids)})
    keys = [person, table.wave, pd.factorize(table.index.get_level_values("source"))[0]]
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
    table = table.iloc[np.lexsort(keys[::-1])].reset_index(drop=True)
    table.insert(2, "trial", table.groupby(["id", "wave"]).cumcount() + 1)
    return table


def _count(n: int, one: str, many: str = "") -> str:
    return f"{n:,} {one if n == 1 else many or one + 's'}"
