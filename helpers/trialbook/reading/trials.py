"""`read_trials`: from the files that an experiment saved to the book's tidy table."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from trialbook.columns import listed
from trialbook.options import Option, OptionError
from trialbook.reading import file_names, screens, trial_rows, values
from trialbook.reading.files import Files
from trialbook.reading.formats import Layout
from trialbook.reading.gathering import gather
from trialbook.reading.header import NoHeader, plain
from trialbook.reading.sessions import waves
from trialbook.reading.trial_rows import count

type Columns = str | Sequence[str] | None

OWN_NAMES = ("id", "wave", "trial", "condition", "resp", "rt", "task", "group", "item")
NAME_THE_PERSON = (
    "Name the person once: by a column, ",
    Option(id="COLUMN"),
    ", or by the file, ",
    Option(from_name="{id}"),
    ".",
)


def read_trials(
    files: Files | pd.DataFrame,
    *,
    id: str | None = None,
    condition: Columns = None,
    rt: str | None = None,
    correct: str | None = None,
    session: str | None = None,
    task: str | None = None,
    group: str | None = None,
    item: str | None = None,
    keep: Columns = None,
    order: Columns = None,
    columns: Sequence[str] | None = None,
    from_name: str | None = None,
    where: Mapping[str, object] | None = None,
    sessions: Sequence[object] | None = None,
    rt_unit: str | None = None,
    rt_start: str | None = None,
    correct_value: object = None,
    correct_key: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    join: bool = False,
    origin: bool = False,
    quiet: bool = False,
) -> pd.DataFrame:
    """Read an experiment's files into one table: id, wave, trial, condition, resp, rt and the design.

    `files` is a file, a folder, a zip, a pattern such as "data/*.csv", a list of them, or a DataFrame. Text,
    JSON, Excel, SPSS, Stata, R and Parquet are read. `id`, `condition`, `rt`, `correct`, `session`, `task`,
    `group` (of people) and `item` name your columns. If you name no person, the columns that already have
    the book's names are taken. `condition` may be several columns: each is kept, and crossed in `condition`.

        keep            other columns to keep
        order           the columns that order the trials. By default, the rows are in order
        columns         every column's name, in order, for files with no header
        from_name       what the file names hold, as in "{id}", "sub-{id}_day{session}_*" or "{task}/{id}"
        where           which rows are trials, as in {"phase": "not practice", "block": "2..5", "n": "> 10"}
        sessions        the sessions' labels from first to last, as in ["morning", "evening"]
        rt_unit         "s", "ms" or "us". Seconds unless told, and refused if that is not believable
        rt_start        a column to subtract from `rt`, where both are readings of a clock
        correct_value   what marks a right answer, if not 1, TRUE, Y, correct or the like
        correct_key     the column of right answers, where `correct` holds the answers given
        encoding        of text files, such as "cp1252". By default UTF-8, or as a byte-order mark says
        decimal         "." or ",", for the rare file whose numbers leave it open
        sheet           the one sheet of a workbook, or data frame of an .rda file, to read
        join            True if a person's several files are parts of one session
        origin          True to add each trial's `file` and `line`

    A time of zero or less means that there was no response: the trial stays, and its `rt` is missing.
    What was kept and dropped is printed, unless `quiet`, and is in the table's `attrs["notes"]`.

        tb.read_trials("data", from_name="{id}", condition="type", rt="RT", correct="ACC", rt_unit="ms")
    """
    _require_options(from_name, where, columns, sessions, rt_unit, decimal)
    factors, kept, ordering, where = _listed(condition), _listed(keep), _listed(order), where or {}
    roles = {"id": id, "wave": session, "resp": correct, "rt": rt, "task": task, "group": group, "item": item}
    roles |= {"condition": next(iter(factors), None), "start": rt_start, "key": correct_key}
    named = {role: column for role, column in roles.items() if column is not None}
    in_names = file_names.roles_in(from_name) if from_name else []
    _require_named_once(named, in_names)
    own_names = []
    if nameless := "id" not in [*named, *in_names]:
        own_names = [name for name in OWN_NAMES if name not in [*named, *in_names, *named.values(), *kept]]
        named["id"] = "id"
    else:
        _require_responses(named)

    notes: list[str] = []
    needed = list(dict.fromkeys([*named.values(), *factors, *kept, *ordering, *where]))
    if lacking := [name for name in needed if columns and plain(name) not in map(plain, columns)]:
        raise OptionError(f"There is no {listed(lacking)} among ", Option(columns=list(columns or [])), ".")
    layout = Layout(needed, list(columns) if columns else None, encoding, sheet)
    try:
        found = gather(files, layout, [name for name in own_names if name not in needed], from_name, notes)
    except NoHeader as error:
        raise NoHeader(*error.args, *(" ", *NAME_THE_PERSON) * nameless) from None
    named |= {name: name for name in own_names if name in found.rows and (found.rows[name] != "").any()}
    _require_responses(named)
    factors = factors or [name for name in ["condition"] if name in named]
    rows = trial_rows.select(
        found.rows,
        person=named.get("id"),
        measured=[named[role] for role in ("rt", "start", "resp") if role in named],
        essential=[*factors, *[named[role] for role in ("key", "resp") if role in named][:1]],
        where=where,
        decimal=decimal,
        unnamed=found.others.columns.tolist(),
        notes=notes,
    )

    text = {role: rows[column] for role, column in named.items()}
    for role, part in found.from_names.items():
        text[role] = part.reindex(rows.index, level="source").rename("the file name")
    table = _design(text, sessions, notes)
    table.insert(3, "resp", _accuracy(text, correct_value, notes) if "resp" in text else np.nan)
    table.insert(4, "rt", np.nan)
    if "rt" in text:
        table["rt"] = values.seconds(text["rt"], rt_unit, decimal, text.get("start")).where(lambda t: t > 0)
    sampled = table.index.intersection(found.others.index, sort=False)
    screens.require_trials(table.loc[sampled], found.others.loc[sampled])
    values.require_believable(table.rt.rename(named.get("rt")), table.id, rt_unit)

    crossed = {_free(name, notes): values.levels(rows[name], notes) for name in factors if len(factors) > 1}
    if crossed:
        first, *rest = (column.astype(str) for column in crossed.values())
        table["condition"] = first.str.cat(rest, sep=", ")
    others = {_free(name, notes): values.as_it_is(rows[name], decimal) for name in kept}
    table = pd.concat([table, pd.DataFrame(others | crossed, table.index)], axis=1)

    run = [column for column in ("id", "wave", "task") if column in table]
    table = trial_rows.one_file_each(table, run + ["condition"] * ("condition" in in_names), join, notes)
    if "trial" in text and not ordering and not table[run].assign(trial=text["trial"]).duplicated().any():
        ordering = ["trial"]
    table = trial_rows.in_order(table, run, rows[ordering], decimal)
    if origin:
        table = table.assign(file=table.index.get_level_values(0), line=table.index.get_level_values(1))
    table = table.reset_index(drop=True)

    if "rt" in text and (untimed := table.rt.isna().sum()):
        notes.append(f"Kept {count(untimed, 'trial')} without a time (blank, zero or negative) as missing.")
    notes = [
        f"Read {count(found.total, 'row')} from {count(len(found.from_names), 'table')}.",
        *(f"{note[:-1]}, in {n} tables." if n > 1 else note for note, n in Counter(notes).items()),
        f"Kept {count(len(table), 'trial')}: {_sizes(table)}.",
    ]
    if not quiet:
        print(*notes, sep="\n")
    table.attrs = {"notes": notes, "factors": list(crossed) or ["condition"]}
    return table


def _listed(columns: Columns) -> list[str]:
    return [columns] if isinstance(columns, str) else list(dict.fromkeys(columns or []))


def _require_options(
    from_name: object, where: object, columns: object, sessions: object, rt_unit: object, decimal: object
) -> None:
    if not isinstance(from_name or "", str) or not isinstance(where or {}, Mapping):
        raise TypeError('Write these options as in from_name="{id}" and where={"phase": "test"}.')
    if isinstance(columns, str) or isinstance(sessions, str):
        raise TypeError('Write these options as lists, as in columns=["id", "rt"] and sessions=["am", "pm"].')
    if rt_unit not in (None, *values.PER_SECOND):
        raise ValueError(f"rt_unit is {listed(values.PER_SECOND, 'or')}, not '{rt_unit}'.")
    if decimal not in (None, ".", ","):
        raise ValueError(f"decimal is '.' or ',', not '{decimal}'.")


def _require_named_once(named: dict[str, str], in_names: list[str]) -> None:
    for role in named.keys() & set(in_names):
        what = {"id": "person", "wave": "session"}.get(role, role)
        raise ValueError(f"Name the {what} once: by a column or by the file name, and not both.")
    if not all(isinstance(column, str) for column in named.values()):
        raise TypeError(
            'Name each column by its text. For two columns, write rt="pressed", rt_start="shown" or '
            'correct="key", correct_key="right_key".'
        )


def _require_responses(named: dict[str, str]) -> None:
    if not named.keys() & {"rt", "resp"}:
        raise OptionError(
            "Name the responses, with ", Option(rt="COLUMN"), ", ", Option(correct="COLUMN"), " or both."
        )
    if "key" in named and "resp" not in named:
        raise OptionError("Name the answers that were given too, with ", Option(correct="COLUMN"), ".")
    if "start" in named and "rt" not in named:
        raise OptionError("Name the moment of the response too, with ", Option(rt="COLUMN"), ".")


def _design(text: dict[str, pd.Series], sessions: Sequence[object] | None, notes: list[str]) -> pd.DataFrame:
    for role, what in {"id": "person", "wave": "session", "task": "task", "group": "group"}.items():
        if role in text:
            values.refuse(text[role], text[role] == "", f"Every trial needs its {what}.")
    if sessions and "wave" not in text:
        raise OptionError("Say where those sessions' labels are, as in ", Option(session="COLUMN"), ".")
    table = pd.DataFrame(
        {
            "id": values.people(text["id"], notes),
            "wave": waves(text["wave"], sessions, notes) if "wave" in text else 1,
            "condition": values.levels(text["condition"], notes) if "condition" in text else np.nan,
        }
        | {role: values.levels(text[role], notes) for role in ("task", "group") if role in text}
    )
    if "group" in text:
        advice = "That person's first trial is in another group. What changes within a person is a "
        moved = table.group != table.groupby("id").group.transform("first")
        values.refuse(text["group"], moved, advice, Option(condition="COLUMN"), ".")
    if "item" in text:
        table["item"] = values.labels(text["item"], notes).mask(text["item"] == "")
    return table


def _accuracy(text: dict[str, pd.Series], correct_value: object, notes: list[str]) -> pd.Series:
    if "key" not in text:
        return values.right_or_wrong(text["resp"], correct_value, notes)
    if correct_value is not None:
        raise ValueError("Give the right answer once: as one value or as a column, and not both.")
    return values.matches(text["resp"], text["key"])


def _free(name: str, notes: list[str]) -> str:
    """A name for a kept column that is none of the table's own."""
    if name not in (*OWN_NAMES, "file", "line"):
        return name
    notes.append(f"Kept your '{name}' as 'my_{name}', since the table has its own use for that name.")
    return f"my_{name}"


def _sizes(table: pd.DataFrame) -> str:
    sizes = [count(table.id.nunique(), "person", "people"), count(table.wave.nunique(), "session")]
    return ", ".join(sizes + [count(table[r].nunique(), r) for r in ("task", "group", "item") if r in table])
