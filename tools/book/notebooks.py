"""What every notebook that students get has in common."""

from nbformat import NotebookNode, v4

from tools.book.kit import WHEEL
from trialbook.commands.project import site_address

KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}


def new_notebook(cells: list[NotebookNode]) -> NotebookNode:
    return v4.new_notebook(cells=cells, metadata={"kernelspec": KERNEL, "language_info": {"name": "python"}})


def getting_started() -> str:
    """How to get the package where there is no class kit. It is not on PyPI, so never by its bare name."""
    step = "" if site_address() else "upload the wheel from the book's set-up page beside this notebook, "
    return (
        "*From* Trials and Levels *(CC BY 4.0). With the class kit, just run the cells in order. "
        f"On JupyterHub or Colab, {step}run* `%pip install {site_address() or './'}{WHEEL}` "
        "*once and restart the kernel.*"
    )
