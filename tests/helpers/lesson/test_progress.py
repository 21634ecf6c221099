from nbformat import v4

from tools.book.execution import run_cells

WATCH = """
import time
from IPython.display import DisplayHandle
import trialbook as tb

seen, update = [], DisplayHandle.update
DisplayHandle.update = lambda self, data, **how: (seen.append(data["text/plain"]), update(self, data, **how))
"""
WORK = """
tb.cross_validate({"mean": "resp ~ 1", "line": "resp ~ dist"}, tb.load("brightness"), folds=2)
with tb.libraries.stopwatch():
    time.sleep(1.8)
"""


def test_a_notebook_shows_progress_and_saves_no_trace_of_it():
    notebook = v4.new_notebook(cells=[v4.new_code_cell(code) for code in (WATCH, WORK, "print(seen)")])
    run_cells(notebook, {})
    _, work, seen = notebook.cells
    assert "Cross-validating" in seen.outputs[0].text
    assert "Compiling and sampling: 00:01" in seen.outputs[0].text
    assert [output.get("data") for output in work.outputs] == [{"text/plain": ""}] * 2
    assert "widgets" not in notebook.metadata
