import doctest
import importlib
import pkgutil

import numpy as np
import pandas as pd
import pytest

import trialbook as tb
from tools.site.helper_reference import reference

A_NOTEBOOK_HAS = {"tb": tb, "np": np, "pd": pd}  # so that an example can be copied as it stands
MODULES = [
    found.name
    for found in pkgutil.walk_packages(tb.__path__, "trialbook.")
    if found.name != "trialbook.__main__"
]
EXAMPLES = [
    example
    for name in MODULES
    for example in doctest.DocTestFinder().find(importlib.import_module(name), globs=A_NOTEBOOK_HAS)
    if example.examples
]


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.name)
def test_an_example_gives_what_it_shows(example):
    doctest.DebugRunner(verbose=False, optionflags=doctest.NORMALIZE_WHITESPACE).run(example)


def test_the_reference_has_every_function():
    page = "\n".join(reference())
    missing = [name for name in dir(tb) if callable(getattr(tb, name)) and f"### `tb.{name}`" not in page]
    assert missing == []
