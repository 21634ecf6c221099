"""What lessons use around Bambi, PyMC and ArviZ."""

import os
import subprocess
import sys

import numpy as np
from arviz_base import from_dict

from trialbook import libraries


def posterior(shift=0.0, divergences=0):
    people = np.random.default_rng(1).normal(size=(4, 1000, 3))
    people[0, :, 2] += shift
    diverging = np.arange(4000).reshape(4, -1) < divergences
    variables = {"people": people, "constant": np.ones((4, 1000))}
    return from_dict({"posterior": variables, "sample_stats": {"diverging": diverging}})


def test_independent_draws_pass_beside_a_constant():
    assert libraries.diagnostics(posterior()).faults == []


def test_one_stray_chain_in_one_level_fails():
    found = libraries.diagnostics(posterior(shift=2, divergences=3))
    assert found.rhat > 1.1
    assert found.ess < 100
    assert found.divergences == 3


def test_quieten_drops_chatter_and_keeps_warnings_without_a_compiler(tmp_path):
    code = """
from trialbook import libraries
libraries.quieten()
import logging, bambi
logging.getLogger("pymc.sampling.mcmc").info("chatter")
logging.getLogger("pymc.sampling.mcmc").warning("divergences")
"""
    environment = os.environ | {"PATH": str(tmp_path)}
    done = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True)
    assert done.stderr.split() == ["divergences"]
