from bs4 import BeautifulSoup

import trialbook as tb
from trialbook.lesson.style import _page_table

TRIALS = tb.simulate.crossed(id=2, level=[4, 8, 16]).assign(resp=-0.5)


def header(table):
    rows = BeautifulSoup(_page_table(table), "html.parser").select("thead tr")
    return [[(cell.get_text(), int(cell.get("colspan", 1))) for cell in row.select("th")] for row in rows]


def test_a_wide_table_keeps_the_name_of_its_columns():
    assert header(TRIALS.pivot(index="id", columns="level", values="resp")) == [
        [("", 1), ("level", 3)],
        [("id", 1), ("4", 1), ("8", 1), ("16", 1)],
    ]


def test_a_long_table_has_one_header_row_and_no_row_numbers():
    assert header(TRIALS) == [[("id", 1), ("level", 1), ("resp", 1)]]
