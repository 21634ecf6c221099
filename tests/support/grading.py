"""A tiny problem set, and made-up submissions of it."""

import csv
import json
import re
import subprocess
import sys
import zipfile
from contextlib import contextmanager

from bs4 import BeautifulSoup
from nbformat import v4

from tools.sets import masters
from tools.sets.notebooks import PROMPT, student_notebook

MASTER = """\
# Small

```python given
from pathlib import Path

words = "one two three".split()
```

## Count {analysis}

Give `rows`, and a function `times(x)` that multiplies by 3.

```python starter
rows = ...


def times(x):
    return ...
```

```python check
check("rows", between=(1, 9))
```

### Solution

Count.

```python answer
rows = len(words)


def times(x):
    return 3 * x
```

```python test
award(0.5, close(rows, max(0, key.rows)), "Count them all.")
award(0.5, close(times(7), key.times(7)), "Multiply.")
```

## Draw {analysis}

Give `doubled`, and explain.

```python given
drawn = student_rng(STUDENT_ID, "draw").random()
```

```python starter
doubled = ...
```

### Solution

It is `{2 * drawn:.3f}`.

```python answer
doubled = 2 * drawn
```

```python test
award(2, close(doubled, key.doubled, 1e-6), "Use your own draw.")
```

### Rubric

- (2) Explains the factor.
- (1) Says that $x^2$ would be wrong.
"""
COMMAND = [sys.executable, "-P", "-m", "trialbook"]


def small(folder, text=MASTER, name="04-stroop"):
    (folder / f"{name}.md").write_text(text, encoding="utf-8")
    return masters.read(folder / f"{name}.md")


def command(*arguments, **options):
    return subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, encoding="utf-8", **options)


def solved(master, student, *, between=None, after="", written="Because.", edit=("", "")):
    """A notebook's text, with the right answers, and perhaps a cell after the first or the last."""
    notebook = student_notebook(master)
    answers = {problem.source("starter"): problem.source("answer") for problem in master.autograded}
    cells = []
    for cell in notebook.cells:
        first = cell.source == master.autograded[0].source("starter")
        cell.source = answers.get(cell.source, cell.source).replace(PROMPT, written).replace(*edit)
        cell.source = cell.source.replace('STUDENT_ID = ""', f"STUDENT_ID = {student!r}")
        cells += [cell, v4.new_code_cell(between, id="between")] if first and between else [cell]
    notebook.cells = [*cells, v4.new_code_cell(after, id="after")]
    return json.dumps(notebook)


def zipped(path, files):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content)
    return path


def table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def gradebook(folder):
    """Each student's row, by name, with columns such as `code total` and `written 2`."""
    rows = [
        {re.sub(r" \(of .*", "", c): text for c, text in row.items()}
        for row in table(folder / "gradebook.csv")
    ]
    assert len({row["name"] for row in rows}) == len(rows)
    return {row["name"]: row for row in rows}


def type_in(folder, cells, rows=None, encoding="utf-8-sig", delimiter=","):
    """Save the gradebook as a spreadsheet would, sorted, with `cells` by name and column."""
    rows = rows or table(folder / "gradebook.csv")
    for (name, column), text in cells.items():
        (row,) = [row for row in rows if row["name"] == name]
        row[next((c for c in row if c.startswith(f"{column} (of")), column)] = text
    with (folder / "gradebook.csv").open("w", encoding=encoding, errors="replace", newline="") as file:
        sheet = csv.DictWriter(file, list(dict.fromkeys(c for row in rows for c in row)), delimiter=delimiter)
        sheet.writeheader()
        sheet.writerows(reversed(rows))


def page(text):
    return BeautifulSoup(text, "html.parser")


@contextmanager
def marking(folder, *options):
    """The address of a running `mark`, which is killed at the end."""
    words = [*COMMAND, "mark", folder, "--no-browser", *options]
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().split()[-1]
        finally:
            server.kill()
