"""One look for every figure and table."""

import re
from importlib.resources import as_file, files

import pandas as pd

from trialbook.lesson.progress import on_site

# Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
PALETTE = BLUE, ORANGE, GREEN, PINK, GOLD, SKY = (
    "#0072b2",
    "#d55e00",
    "#009e73",
    "#cc79a7",
    "#e69f00",
    "#56b4e9",
)
GREY = "#7b858e"


def setup() -> None:
    """Give figures and tables the book's look. Each lesson calls it first."""
    import matplotlib.pyplot as plt
    from IPython import get_ipython

    with as_file(files("trialbook.lesson") / "book.mplstyle") as sheet:
        plt.style.use([sheet, {"axes.prop_cycle": plt.cycler(color=PALETTE)}])
    if shell := get_ipython():
        from matplotlib_inline.backend_inline import set_matplotlib_formats

        set_matplotlib_formats("retina")
        if on_site():
            shell.display_formatter.formatters["text/html"].for_type(pd.DataFrame, _page_table)


def _page_table(table: pd.DataFrame) -> str:
    """A table without row numbers that label nothing. A wide table's columns have their name over them."""
    if name := ", ".join(str(name) for name in table.columns.names if name is not None):
        table = pd.concat({name: table}, axis=1)
    if any(table.index.names):
        table = table.reset_index(allow_duplicates=True, col_level=-1)
    labelled = not pd.api.types.is_integer_dtype(table.index)
    table = table.rename_axis(columns=[None] * table.columns.nlevels)
    nullable = {name: object for name, kind in table.dtypes.items() if kind == "Int64"}
    html = table.astype(nullable).to_html(index=labelled, na_rep="", border=0).replace("&lt;NA&gt;", "")
    return re.sub(r"<td>-(?=0\.?0*<)", "<td>", html).replace("<td>-", "<td>−")
