"""Put the named columns of all of a user's tables into one table of text."""

import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import pandas as pd

from trialbook.columns import listed
from trialbook.reading import file_names, formats, values
from trialbook.reading.files import Files, find
from trialbook.reading.header import NoHeader, NoTable, Rows, pick, plain, repeats, require_names
from trialbook.reading.trial_rows import count

SAMPLED_TABLES, SAMPLED_ROWS = 3, 500


@dataclass(frozen=True)
class Gathered:
    total: int  # of the rows that were read
    rows: pd.DataFrame  # by `source` and `line`
    from_names: pd.DataFrame  # what each source's file name holds
    others: pd.DataFrame  # the columns that were not named, in the first rows of the first tables


def gather(
    files: Files | pd.DataFrame,
    layout: formats.Layout,
    optional: list[str],
    from_name: str | None,
    notes: list[str],
) -> Gathered:
    tables: dict[str, pd.DataFrame] = {}
    samples: dict[str, pd.DataFrame] = {}
    parts, repeated = {}, list[int]()
    for name, rows, from_its_name in _tables(files, layout, from_name, notes):
        top = list(islice(rows, SAMPLED_ROWS))
        if top[0][0]:  # a header at line 0 came with the format, or from the user
            require_names(name, layout.needed, [row for _, row in top])
        header = [cell.strip() for cell in top[0][1]]
        columns = layout.needed + [column for column in optional if column in map(plain, header)]
        tables[name], parts[name] = pick(name, columns, _once(chain(top, rows), repeated)), from_its_name
        if len(samples) < SAMPLED_TABLES:
            taken = {"", *map(plain, columns)}
            others = [cell for cell in header if plain(cell) not in taken and header.count(cell) == 1]
            samples[name] = pick(name, [*others, columns[0]], iter(top))[others]
    text = pd.concat(tables, names=["source", "line"])
    if text.empty:
        raise ValueError(f"There are no rows under the header in {listed(tables)}.")
    if bare := [name for name, table in tables.items() if table.empty]:
        notes.append(f"Found no rows under the header in {listed(bare, most=20)}.")
    text = text.fillna("").apply(values.each_distinct, convert=values.tidy)
    others = pd.concat(samples, names=["source", "line"]).fillna("")
    if repeated:
        notes.append(f"Dropped {count(len(repeated), 'row')} repeating the header.")
    from_names = pd.DataFrame(list(parts.values()), index=list(parts))
    return Gathered(len(text) + len(repeated), text, from_names, others)


def _once(rows: Rows, repeated: list[int]) -> Rows:
    """The rows with their header only at the top. The lines that repeat it are added to `repeated`."""
    yield (first := next(rows))
    for line, row in rows:
        if repeats(first[1], row):
            repeated.append(line)
        else:
            yield line, row


def _tables(
    files: Files | pd.DataFrame, layout: formats.Layout, from_name: str | None, notes: list[str]
) -> Iterator[tuple[str, Rows, dict[str, str]]]:
    if isinstance(files, pd.DataFrame):
        if from_name:
            raise ValueError("A DataFrame has no file name for from_name to read. Name its columns.")
        yield "DataFrame", formats.from_frame("DataFrame", files, layout), {}
        return
    with tempfile.TemporaryDirectory() as scratch:
        exports, without = find(files, Path(scratch), notes), {}
        for export in exports:
            try:
                found = formats.read(export, layout, notes)
            except NoHeader as error:
                if export.named:
                    raise
                if not isinstance(error, NoTable):
                    raise NoHeader(
                        *error.args, " If it is no file of trials, move it out of the folder."
                    ) from None
                without[export.name] = error
                continue
            for name, rows in found.items():
                yield name, rows, file_names.parts(export, from_name) if from_name else {}
    if len(without) == len(exports):
        raise next(iter(without.values()))
    if without:
        notes.append(f"Skipped, as holding none of the named columns: {listed(without, most=20)}.")
