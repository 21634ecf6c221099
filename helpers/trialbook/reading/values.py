"""Turn the text in a user's columns into labels, numbers, seconds and right or wrong, or say why not.

Each function takes a column indexed by `source` (a file or a sheet) and `line`, in which "" is missing.
"""

from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd

from trialbook.columns import listed
from trialbook.options import Option, OptionError
from trialbook.reading.files import FRAMES, JSON, natural

MISSING = ("", "null", "na", "n/a", "nan", "#n/a", "#null!", "undefined")
NO_VALUE = (*MISSING, "none", "[]", ".", "-", "--", "–", "—")  # "none" may be a condition, but is no time
RIGHT = ("1", "true", "t", "y", "yes", "correct", "right", "hit", "wahr", "vrai")
WRONG = ("0", "false", "f", "n", "no", "incorrect", "wrong", "error", "miss", "timeout", "falsch", "faux")
PER_SECOND = {"s": 1, "ms": 1e3, "us": 1e6}
UNITS = {"s": "seconds", "ms": "milliseconds", "us": "microseconds"}
SHORTEST, LONGEST = 0.02, 30  # seconds: the range of a believable median time
WHICH_MARK = (
    "Its mark could be for decimals or thousands: give ",
    Option(decimal="."),
    " or ",
    Option(decimal=","),
    ".",
)


def each_distinct(column: pd.Series, convert: Callable[[pd.Series], pd.Series]) -> pd.Series:
    """Convert each distinct value once, which matters in a column of a million."""
    codes, values = pd.factorize(column)
    return convert(pd.Series(values)).take(codes).set_axis(column.index).rename(column.name)


def tidy(text: pd.Series) -> pd.Series:
    """Without padding or invisible characters, and with full-width digits as plain ones."""
    text = text.str.translate({0xFF10 + digit: str(digit) for digit in range(10)})
    text = text.str.normalize("NFC").str.replace("[\\s\xa0\u202f\ufeff\u200b\\x00-\\x1f]+", " ", regex=True)
    return text.str.strip()


def whole(text: pd.Series) -> pd.Series:
    """With 7.0 and 7E+00 as 7."""
    text = text.str.replace(r"^(-?\d+)[.,]0{1,2}$", r"\1", regex=True)
    powers = text[text.str.fullmatch(r"\d(\.\d+)?E\+0\d")].astype(float).map("{:.10g}".format)
    return text.mask(text.index.isin(powers.index), powers) if len(powers) else text


def key(text: pd.Series) -> pd.Series:
    """What two spellings of one label share."""
    return whole(tidy(text)).str.lower()


def refuse(column: pd.Series, bad: pd.Series, *problem: str | Option) -> None:
    """Raise a ValueError that points to the first bad value, if there is one."""
    if bad.any():
        (source, line), value = next(iter(column[bad].items()))
        more = f" ({bad.sum():,} rows are like this)" if bad.sum() > 1 else ""
        held = f"'{value[:60]}'" if value else "no value"
        place = "record" if source.lower().endswith((*JSON, *FRAMES, "dataframe")) else "line"
        raise OptionError(f"'{source}', {place} {line}: '{column.name}' holds {held}{more}. ", *problem)


def labels(column: pd.Series, notes: list[str]) -> pd.Series:
    """Labels that differ only in their letter case become the commonest of them."""
    column = each_distinct(column, whole)
    spellings = column.value_counts().sort_index(ascending=False).sort_values(ascending=False, kind="stable")
    names = spellings.index.to_series()
    usual = names.groupby(names.str.lower()).transform("first")
    if len(merged := usual[usual != names]):
        notes.append(f"Read {listed(merged.index)} in '{column.name}' as {listed(merged.unique())}.")
    return each_distinct(column, lambda text: text.map(usual))


def people(column: pd.Series, notes: list[str]) -> pd.Series:
    """Ids stay text, so 007 is not 7. But a spreadsheet may have stripped the zeros in only some files."""
    ids = labels(column, notes)
    spoilt = each_distinct(ids, lambda text: text.str.fullmatch(r"\d([.,]\d+)?E\+\d+|#[A-Z/0]+[!?]"))
    refuse(
        ids, spoilt, "A spreadsheet has written that over an id. Go back to the file that was first saved."
    )
    seen = ids.rename("id").reset_index("source").drop_duplicates()
    seen = seen[seen.id.str.fullmatch(r"\d+")].assign(bare=lambda rows: rows.id.str.lstrip("0"))
    for _, alike in seen[seen.groupby("bare").id.transform("nunique") > 1].groupby("bare"):
        if alike.source.is_unique:
            alike = alike.drop_duplicates("id")
            raise OptionError(
                f"Are the ids {listed(alike.id)}, in {listed(alike.source)}, one person? If so, spell them "
                "alike, or take the ids from the file names with ",
                Option(from_name="{id}"),
                ". If not, change one.",
            )
    return ids


def levels(column: pd.Series, notes: list[str]) -> pd.Series:
    """A factor's labels. Numeric codes are made categories, so that no model takes them for amounts."""
    text = labels(column, notes)
    distinct = pd.Series(text.unique())
    if distinct.str.fullmatch(r"0|-?[1-9]\d{0,8}").all():
        return text.astype(int).astype("category")
    if distinct.str.fullmatch(r"-?[\d.,]+").any():
        return text.astype(pd.CategoricalDtype(in_order(distinct)))
    return text


def in_order(labels: Iterable) -> list:
    """Numbers by their size, and then words in natural order."""
    given = pd.Series(list(labels), dtype=object)
    sizes = pd.to_numeric(given.astype(str).str.replace(",", "."), errors="coerce").fillna(np.inf)
    return [given[i] for i in sorted(given.index, key=lambda i: (sizes[i], natural(str(given[i]))))]


def as_it_is(column: pd.Series, decimal: str | None) -> pd.Series:
    """Numbers if the column holds nothing else, and otherwise its text. A code such as 007 is text."""
    given = pd.Series(column[column != ""].unique(), dtype=str)
    if not is_number(given).all() or given.str.match(r"0\d").any():
        return column.mask(column == "")
    found = numbers(column, decimal)
    return found.astype(int) if ((found % 1 == 0) & (found.abs() < 2**53)).all() else found


def is_number(text: pd.Series) -> pd.Series:
    return _numbers(text, ".").notna() | _numbers(text, ",").notna()


def numbers(column: pd.Series, decimal: str | None) -> pd.Series:
    """Numbers of no known size, where nothing can settle whether 1.234 is one or a thousand."""
    options = readings(column, decimal)
    refuse(column, options.max(axis=1) > options.min(axis=1), *WHICH_MARK)
    return options.max(axis=1).rename(column.name)


def matches(given: pd.Series, wanted: pd.Series) -> pd.Series:
    """Whether each answer is the right one. Where that is "none", no answer is right."""
    answer, right = (
        each_distinct(column, lambda text: key(text).str.strip("[]'\"")) for column in (given, wanted)
    )
    is_right = (answer == right) | (answer.isin(NO_VALUE) & (right == "none"))
    if not is_right.any():
        raise ValueError(
            f"'{given.name}' never equals '{wanted.name}'. One holds {listed(given.unique())}, and the "
            f"other {listed(wanted.unique())}."
        )
    return is_right.astype(int)


def right_or_wrong(column: pd.Series, right: object, notes: list[str]) -> pd.Series:
    words = each_distinct(column, key)
    if right is not None:
        is_right = words == key(pd.Series([str(right)]))[0]
        if not is_right.any():
            raise ValueError(f"'{column.name}' never holds '{right}'. It holds {listed(column.unique())}.")
        if not is_right.all():
            notes.append(f"Read {listed(column[~is_right].unique(), most=12)} in '{column.name}' as wrong.")
        return is_right.astype(int)
    advice = (
        "That is not 1/0, TRUE/FALSE or Y/N. Name the value for a right answer, as in ",
        Option(correct_value="1"),
        ", or the column that holds it, with ",
        Option(correct_key="COLUMN"),
        ".",
    )
    refuse(column, ~words.isin(RIGHT + WRONG), *advice)
    return words.isin(RIGHT).astype(int)


def readings(column: pd.Series, decimal: str | None) -> pd.DataFrame:
    """A column's numbers by each decimal mark. A mark that fails anywhere in a file is NaN all through it."""
    text = each_distinct(column, lambda t: t.str.replace(r"^\[ ?([^ ]*) ?\]$", r"\1", regex=True))
    by_mark = {mark: each_distinct(text, lambda t, m=mark: _numbers(t, m)) for mark in decimal or ".,"}  # type: ignore[misc]
    numbers = pd.DataFrame(by_mark)
    failed = numbers.isna() & (column != "").to_numpy()[:, None]
    refuse(column, failed.all(axis=1), "That is not one number. If it stands for none, leave the cell empty.")
    unfit = failed.groupby("source").transform("any")
    rarer = failed.sum().idxmin()
    refuse(column, unfit.all(axis=1) & failed[rarer], "Other rows of that file use the other decimal mark.")
    return numbers.mask(unfit)


def places(column: pd.Series, decimal: str | None) -> pd.Series:
    """Numbers to sort by. Where 1.234 could be one or a thousand, both must give the same order."""
    ranks = readings(column, decimal).groupby("source").rank(method="dense")
    refuse(column, ranks.max(axis=1) != ranks.min(axis=1), *WHICH_MARK)
    return ranks.max(axis=1)


def seconds(column: pd.Series, unit: str | None, decimal: str | None, start: pd.Series | None) -> pd.Series:
    """Seconds, since `start` if given. Where 1.234 could be one or a thousand, it is the believable one."""
    options = readings(column, decimal)
    if start is not None:
        refuse(start, (start == "") & (column != ""), "A time needs its start.")
        options -= readings(start, decimal)
        refuse(column, (column != "") & options.isna().all(axis=1), "Its start has the other decimal mark.")
    options /= PER_SECOND[unit or "s"]
    times = options.iloc[:, 0].fillna(options.iloc[:, -1])
    if decimal is None:
        point, comma = options["."], options[","]
        differ = (point - comma).abs() > 0
        odd = ((options > 0) & (options < SHORTEST)) | (options > 3 * LONGEST)
        odd = odd.groupby("source").transform("sum")
        # In seconds, "1,234" beside "987" is believable on its own, and is yet a time in milliseconds.
        unsure = (odd["."] == odd[","]) | (
            (options.min(axis=1) > 3 * LONGEST).groupby("source").transform("any")
        )
        if unit is None:
            refuse(column, differ & unsure, "Give the unit, as in ", Option(rt_unit="ms"), ". ", *WHICH_MARK)
        refuse(column, differ & (odd["."] == odd[","]), *WHICH_MARK)
        times = times.mask(differ & (odd[","] < odd["."]), comma)
    return times.rename(column.name)


def require_believable(times: pd.Series, person: pd.Series, unit: str | None) -> None:
    """Refuse times whose unit is wrong: in a whole file, or for one person among the others."""
    scale = PER_SECOND[unit or "s"]
    for source, median in times.groupby("source").median().items():
        if median < SHORTEST or (median > LONGEST and unit is None):
            raise OptionError(
                f"The median of '{times.name}' in '{source}' is {median * scale:,.6g}, which is not "
                f"believable in {UNITS[unit or 's']}. "
                "Give the unit, ",
                Option(rt_unit="ms"),
                " or ",
                Option(rt_unit="s"),
                ", and read apart any files that differ in it.",
            )
    medians = times.groupby([times.index.get_level_values("source"), person.array]).median().dropna()
    if len(medians) and medians.max() > 500 * medians.min():
        (fast_file, fast), (slow_file, slow) = medians.idxmin(), medians.idxmax()
        if medians.max() > LONGEST or medians.median() > 500 * medians.min():
            raise ValueError(
                f"The median of '{times.name}' is {medians.min() * scale:,.6g} for '{fast}' in "
                f"'{fast_file}', but {medians.max() * scale:,.6g} for '{slow}' in '{slow_file}'. One "
                "unit cannot fit both."
            )


def _numbers(text: pd.Series, mark: str) -> pd.Series:
    grouping = f"[{',' if mark == '.' else '.'} '’]"
    digits = rf"(\d+|[1-9]\d{{0,2}}({grouping}\d{{3}})+)"
    text = text.str.normalize("NFKC").str.replace("−", "-")
    fits = text.str.fullmatch(rf"[+-]?({digits}([{mark}]\d*)?|[{mark}]\d+)([eE][+-]?\d{{1,2}})?")
    plain = text.where(fits).str.replace(grouping, "", regex=True).str.replace(mark, ".")
    return plain.astype(np.float64)
