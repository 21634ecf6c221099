"""Progress bars: shown in Jupyter and in a terminal, never on the website."""

import os
import sys
from typing import Any


def on_site() -> bool:
    """Whether this code is being run to make a page of the website."""
    return "QUARTO_DOCUMENT_PATH" in os.environ


def watched() -> bool:
    """Whether a person may be watching this code run."""
    return not on_site() and ("ipykernel" in sys.modules or sys.stderr.isatty())


def progress(*args: Any, **options: Any) -> Any:
    """A tqdm bar that clears itself when it is done."""
    if watched():
        from tqdm.auto import tqdm
    else:
        from tqdm.std import tqdm
    return tqdm(*args, leave=False, disable=not watched(), **options)
