"""For lessons that call Bambi, PyMC and ArviZ themselves."""

import logging
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, Thread
from typing import TYPE_CHECKING

import numpy as np

from trialbook.lesson.progress import progress
from trialbook.models.sampling.diagnostics import Diagnostics

if TYPE_CHECKING:
    from xarray import DataTree

__all__ = ["diagnostics", "quieten", "stopwatch"]


def quieten() -> None:
    """Silence the chatter of Bambi and PyMC, but not their warnings. Call it before importing them."""
    # Numba compiles the models, so PyTensor need neither use a C compiler nor complain that there is none.
    os.environ.setdefault("PYTENSOR_FLAGS", "cxx=")
    logging.getLogger("pytensor.configdefaults").setLevel(logging.ERROR)
    # A filter, because each library resets its logger's level when it is imported.
    for name in ("bambi", "pymc", "pymc.sampling.mcmc", "pymc.sampling.forward"):
        logging.getLogger(name).addFilter(_is_warning)
    warnings.filterwarnings("ignore", "DataTree.ds is deprecated", FutureWarning, "bambi")


@contextmanager
def stopwatch() -> Iterator[None]:
    """Show a running clock while a model compiles and samples. Use it with `progressbar=False`.

    PyMC's own bar starts only after the compiling, and a notebook that is opened again shows it as an error.
    """
    done = Event()
    with progress(bar_format="Compiling and sampling: {elapsed}") as clock:

        def tick() -> None:
            while not done.wait(0.5):
                clock.refresh()

        ticking = Thread(target=tick)
        ticking.start()
        try:
            yield
        finally:
            done.set()
            ticking.join()


def diagnostics(idata: "DataTree") -> Diagnostics:
    """The largest R-hat and the smallest bulk ESS in a posterior, and its number of divergences."""
    from arviz_stats import summary

    with np.errstate(all="ignore"):  # a constant, such as a correlation matrix's diagonal, has no R-hat
        table = summary(idata, kind="diagnostics", round_to="none")
    divergences = int(idata["sample_stats"]["diverging"].sum())
    return Diagnostics(float(table.r_hat.max()), float(table.ess_bulk.min()), divergences)


def _is_warning(record: logging.LogRecord) -> bool:
    return record.levelno >= logging.WARNING
