"""Formulas that no lesson uses, against R's answers."""

import json

import pandas as pd
import pytest

import trialbook as tb
from benchmarks.agreement import FIXTURE, verdict
from benchmarks.random_models import random_case
from fixtures import FIXTURES

ANSWERS = [json.loads(line) for line in FIXTURE.read_text(encoding="utf-8").splitlines()]
CASES = FIXTURES / "models"
AWKWARD = list(pd.read_csv(CASES / "lme4.csv").itertuples())


@pytest.mark.parametrize("case", AWKWARD, ids=lambda case: case.formula)
def test_an_awkward_formula_gives_lme4s_answer(case):
    model = tb.fit(case.formula, pd.read_csv(CASES / case.file), case.family)
    last = model.wald.fixed.loc["a[a2]:b[b2]:c[c2]" if "a:b:c" in case.formula else model.fixed.index[-1]]
    assert (model.loglik, model.parameters) == pytest.approx((case.loglik, case.parameters), abs=1e-3)
    assert last.estimate == pytest.approx(case.last_estimate, abs=last.se / 500)
    assert last.se == pytest.approx(case.last_se, rel=0.01)
    assert model.variation.estimate[0] == pytest.approx(case.first_sd, rel=2e-3)


def test_random_models_agree_with_lme4_lmertest_and_emmeans():
    found = pd.Series([verdict(random_case(seed), answer) for seed, answer in enumerate(ANSWERS)])
    assert found[found.str.contains("FAULT|converge")].to_dict() == {}
    assert (found == "agrees in everything").mean() > 0.85


def test_the_comparison_sees_a_wrong_sign():
    turned = ANSWERS[1] | {"estimate": [-each for each in ANSWERS[1]["estimate"]]}
    assert verdict(random_case(1), turned) == "FAULT: other coefficients"
