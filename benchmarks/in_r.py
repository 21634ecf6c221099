"""The other side: R's packages, in a conda environment of their own."""

import math
import os
import subprocess
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

import course
from trialbook.commands.project import ROOT
from trialbook.models.formula.terms import parse

HERE = ROOT / "benchmarks"
STARTING = 10  # seconds, more than R needs to load its libraries and the rows
TIMED_OUT = 124


@cache
def _rscript() -> list[str]:
    tool = course.conda_tool()
    folder = Path(os.environ.get("TRIALBOOK_R") or f"{course.environment_folder()}-r")
    if not (folder / "bin" / "Rscript").exists():
        course.create(folder, HERE / "r-environment.yml")
    return [tool, "run", "--prefix", str(folder), "Rscript"]


def run_r(
    script: str, *arguments: str | Path, limit: int = 0, **variables: str
) -> subprocess.CompletedProcess:
    command = ["timeout", str(limit), *_rscript(), HERE / script, *arguments]
    return subprocess.run(command, env={**os.environ, **variables}, stdout=subprocess.PIPE, text=True)


def fit_in_r(
    engine: str, formula: str, table: pd.DataFrame, family: str, limit: int = 0
) -> tuple[float, float]:
    """The seconds that the fit alone takes, and its log likelihood. It is stopped at any `limit`."""
    with TemporaryDirectory() as name:
        rows, flags = Path(name) / "rows.csv", Path(name) / "Makevars"
        table[list(dict.fromkeys(parse(formula).columns))].to_csv(rows, index=False)
        flags.write_text("CPPFLAGS += -DTBB_INTERFACE_NEW\n")  # rstan needs it with conda-forge's TBB
        variables = {"R_MAKEVARS_USER": str(flags)}
        run = run_r("fit.R", engine, rows, formula, family, limit=limit and limit + STARTING, **variables)
    if run.returncode == TIMED_OUT:
        return limit, math.nan
    run.check_returncode()
    seconds, loglik = run.stdout.split()[-2:]
    return float(seconds), float(loglik)
