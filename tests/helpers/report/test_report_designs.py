"""Reports on designs beyond one factor with two levels."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import trialbook as tb
from experiments import experiment, unequally_noisy
from fixtures import FIXTURES
from reports import part, report, run, run_its_code, section, titles

ENDS = ["estimate", "lower", "upper"]


def numbers(tables, column):
    """The numbers in one column of some of a page's tables, a row for each row."""
    cells = [row("td")[column].text for table in tables for row in table.tbody("tr")]
    return np.array([re.findall(r"-?\d*\.?\d+", cell.replace("−", "-")) for cell in cells], float)


def said(row):
    return f"{row.estimate:.2f} (95% interval {row.lower:.2f} to {row.upper:.2f})".replace("-", "−")


def test_two_factors_and_a_group_give_the_numbers_of_lmertest_and_emmeans_and_so_does_the_code():
    tb.simulate.factorial_exports("study", people=15, seed=7)
    options = "--columns flanker,cue,right,ms --condition flanker --condition cue --correct right --rt ms"
    page = run("study", *options.split(), "--rt-unit", "ms", "--from-name", "{group}/{id}")
    in_r = dict(list(pd.read_csv(FIXTURES / "factorial.csv").groupby(["response", "table"])))
    tests, *contrasts = section(page, "Tests")("table")

    # Half the last printed digit, and a little for the two optimisers.
    assert numbers([page.table], 0) == pytest.approx(in_r["rt", "means"][ENDS].to_numpy(), abs=0.55)
    assert numbers([page.table], 1) == pytest.approx(100 * in_r["error", "means"][ENDS].to_numpy(), abs=0.07)
    assert numbers(contrasts, 0)[:, :3] == pytest.approx(in_r["rt", "contrasts"][ENDS].to_numpy(), abs=0.55)
    odds = np.exp(in_r["error", "contrasts"][ENDS].to_numpy())
    assert numbers(contrasts, 1)[:, :3] == pytest.approx(odds, abs=0.01, rel=0.005)
    _, df, f, p = numbers([tests], 0).T
    assert df == pytest.approx(in_r["rt", "tests"].df, abs=0.07)
    assert f == pytest.approx(in_r["rt", "tests"].F, abs=0.006, rel=0.001)
    assert p == pytest.approx(in_r["rt", "tests"].p.clip(lower=0.001), abs=0.0006)
    assert all(f"= {value:.2f}, p" in part(page, "For your paper") for value in f)

    _, printed = run_its_code(page)
    assert numbers([page.table], 0).tolist() == printed[0][ENDS].round().to_numpy().tolist()
    assert f.tolist() == printed[1].F.round(2).tolist()
    assert numbers(contrasts, 0)[:, :3].tolist() == pd.concat(printed[2:6])[ENDS].round().to_numpy().tolist()
    assert numbers([page.table], 1).tolist() == (100 * printed[6][ENDS]).round(1).to_numpy().tolist()
    assert all(said(row) in part(page, "Reliability") for row in printed[-2:])


def test_a_folder_in_the_form_of_hedge_and_others_gives_a_retest():
    trials = unequally_noisy(1, people=30, correlation=0.8, trials=120).sample(frac=1, random_state=1)
    neutral = trials.query("inc == 0").sample(frac=0.5, random_state=1).index
    trials["code"] = (2 * trials.inc).mask(trials.index.isin(neutral), 1)
    trials["rt"] += 0.04 * (trials.code == 1)
    trials["resp"] = np.random.default_rng(1).binomial(1, 0.93, len(trials))
    Path("data").mkdir()
    for (person, wave), rows in trials.groupby(["id", "wave"]):
        rows.assign(block=1, unused=0)[["block", "trial", "unused", "code", "resp", "rt"]].to_csv(
            f"data/{person}Stroop{wave}.csv", header=False, index=False
        )
    options = "--columns block n unused kind right time --condition kind --correct right --rt time"
    page = run("data", *options.split(), "--from-name", "{id}Stroop{session}")
    assert [row.th.text for row in page.table.tbody("tr")] == ["0", "1", "2"]
    assert "on '2' trials minus that on '0'" in part(page, "Each")
    means = trials.query("resp == 1").pivot_table("rt", "id", ["code", "wave"])
    assert f"correlate {(means[2] - means[0]).corr().iloc[0, 1]:.2f} " in part(page, "Retest")
    assert said(run_its_code(page)[1][-1].loc["effect"]) in part(page, "Retest")


def test_two_tasks_with_their_own_labels_and_noise():
    trials = unequally_noisy(2, people=150, correlation=0.5, ratio=0.4)
    trials = trials.assign(task=trials.wave.map({1: "simon", 2: "stroop"}), wave=1)
    trials["condition"] += " " + trials.task
    page = report(trials.drop(columns=["resp", "trial"]))
    assert {"Times by condition: simon", "Reliability of the effect: stroop"} < set(titles(page))
    *_, observed, latent = (table.loc["effect"] for table in run_its_code(page)[1][-2:])
    assert latent.lower < 0.5 < latent.upper < 0.8 and observed.estimate < latent.estimate
    assert said(observed) in part(page, "Across tasks") and said(latent) in part(page, "Across tasks")


def test_accuracy_alone():
    design = tb.simulate.crossed(id=80, inc=[0, 1], n=100)
    trials = tb.simulate.responses("resp ~ inc + (inc | id)", design, [2.5, -1], {"id": [0.4, 0.6]})
    page = report(trials.assign(condition=trials.inc).sample(frac=1, random_state=1))
    assert titles(page)[0] == "Errors by condition"
    _, lower, upper, _ = numbers(section(page, "Tests")("table"), 0)[0]
    assert lower < np.exp(1) < upper < 2 * lower
    assert said(run_its_code(page)[1][-1]) in part(page, "Reliability")


@pytest.mark.parametrize(
    ("items", "terms"),
    [
        ("shared", "(1 + condition | id) + (1 + condition | item)"),
        ("own", "(1 + condition | id) + (1 | item)"),
    ],
)
def test_items_are_a_random_effect(items, terms):
    trials = experiment(0.6).drop(columns="resp")
    trials["item"] = trials.groupby(["id", "inc"]).cumcount() + 30 * trials.inc * (items == "own")
    trials["rt"] += np.random.default_rng(1).normal(0, 0.1, 60)[trials["item"]]
    page = report(trials)
    assert f"rt ~ condition + {terms}" in part(page, "For your paper")
    assert run_its_code(page)[0]["times"].sd("item") == pytest.approx(100, rel=0.25)


@pytest.mark.parametrize(
    ("levels", "repeats", "random"),
    [
        ([2, 3], 4, "(1 | id) + (1 | id:a) + (1 | id:b) + (1 | id:a:b)"),
        ([2, 2], 1, "(1 | id) + (1 | id:a) + (1 | id:b)"),
    ],
)
def test_many_cells_or_single_trials_get_an_sd_for_each_term(levels, repeats, random):
    trials = tb.simulate.crossed(id=12, a=levels[0], b=levels[1], n=repeats)
    trials["rt"] = np.random.default_rng(1).normal(0.5, 0.05, len(trials))
    page = report(trials, "--condition", "a", "--condition", "b")
    assert f"The model is rt ~ a * b + {random}." in part(page, "Tests")


def test_factors_that_leave_a_cell_empty_become_one():
    trials = experiment(0.8, people=12).drop(columns="resp").assign(cue=np.arange(720) % 2)
    page = report(trials.query("inc == 0 or cue == 0"), "--condition", "inc", "--condition", "cue")
    assert [row.th.text for row in page.table.tbody("tr")] == ["0, 0", "0, 1", "1, 0"]
    assert "Tukey" in part(page, "Tests")
