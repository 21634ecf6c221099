import nbformat
import pytest

from trialbook.commands.handout import hand_out, put, seal


def notebook(code):
    return seal(nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code, id="only")]))


def edited(path):
    path.write_text(path.read_text().replace("old", "mine"))


def run(path):
    found = nbformat.read(path, 4)
    found.cells[0].outputs.append(nbformat.v4.new_output("stream", text="result"))
    nbformat.write(found, path)


def half_saved(path):
    path.write_text(path.read_text()[:50])


@pytest.mark.parametrize("work", [edited, run, half_saved])
def test_a_notebook_that_was_worked_in_is_never_overwritten(tmp_path, work):
    put(notebook("old"), path := tmp_path / "a.ipynb")
    work(path)
    saved = path.read_bytes()
    assert not put(notebook("new"), path)
    assert path.read_bytes() == saved


def test_an_untouched_notebook_is_brought_up_to_date(tmp_path):
    assert put(notebook("old"), tmp_path / "a.ipynb") and put(notebook("new"), tmp_path / "a.ipynb")
    assert nbformat.read(tmp_path / "a.ipynb", 4).cells[0].source == "new"


def test_handing_out_keeps_a_students_file_and_says_so(tmp_path, capsys):
    (tmp_path / "04-stroop.ipynb").write_text("my notes")
    hand_out(tmp_path)
    assert (tmp_path / "04-stroop.ipynb").read_text() == "my notes"
    assert (tmp_path / "02-brightness.ipynb").exists()
    assert "Kept your 04-stroop.ipynb" in capsys.readouterr().out
