import argparse
import base64
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup

from experiments import experiment
from trialbook.commands import report as report_command
from trialbook.commands.project import ROOT, Refusal
from trialbook.effects import latent_interval
from trialbook.tables.catalog import download

COLUMNS = ["--id", "id", "--condition", "condition", "--rt", "rt", "--correct", "resp", "--session", "wave"]


def run(*arguments):
    parser = argparse.ArgumentParser()
    report_command.add_arguments(parser)
    report_command.run(parser.parse_args(map(str, arguments)))
    return BeautifulSoup(Path("report.html").read_text(encoding="utf-8"), "html.parser")


def report(trials, *options, columns=COLUMNS):
    trials.to_csv("trials.csv", index=False)
    return run("trials.csv", *columns, *options)


def part(page, number):
    return page.find(id=f"part-{number}").get_text(" ", strip=True)


def explained(page):
    found = {n: page.select_one(f"#part-{n} .explanation") for n in range(1, 9)}
    return {n: each.text for n, each in found.items() if each}


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    if folder := os.environ.get("TRIALBOOK_DATA"):
        monkeypatch.setenv("TRIALBOOK_DATA", str(Path(folder).resolve()))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(report_command, "ROOT", tmp_path)
    monkeypatch.setattr(report_command, "site_address", lambda: None)


def test_the_raw_stroop_files_give_the_lessons_numbers(real):
    real("stroop")
    options = (
        "--id worker_id --condition condition --rt rt --correct correct --rt-unit ms --order time_elapsed"
    )
    files = download("stroop").values()
    page = run(*files, *options.split(), "--where", "exp_stage=test", "--from-name", "*wave{session}")
    lesson = (
        pd.read_csv(ROOT / "tests/expected/04-stroop.csv").query("origin == 'book'").set_index("name").value
    )
    for number, phrase in [
        (2, "an effect of {effect:.0f} ms"),
        (2, "{positive:.0f} of {people:.0f} people have a raw effect in that direction"),
        (3, "raw effects have an SD of {observed_sd:.0f} ms"),
        (4, "the effect with an SD of {person_sd:.0f} ms"),
        (4, "speed with an SD of {speed_sd:.0f} ms. A single trial wanders by {noise:.0f} ms"),
        (4, "reliability of {mean_reliability:.2f}"),
        (5, "it would be {reliability:.2f}"),
        (5, "Random halves {by_halves:.2f}"),
        (6, "the {retested:.0f} people who came twice, the observed effects correlate {retest_effect:.2f}"),
        (6, "mean times {retest_mean:.2f}"),
        (6, "latent correlation of {latent_effect:.2f}, and the true speeds {latent_speed:.2f}"),
        *((7, f"0.{n} {{trials_for_{n}:.0f}} ") for n in (7, 8, 9)),
    ]:
        assert phrase.format(**lesson) in part(page, number)


def test_every_part_has_a_plot_a_sentence_and_its_lesson_and_needs_no_other_file(monkeypatch):
    monkeypatch.setattr(report_command, "site_address", lambda: "https://example.org/book/")
    page = report(experiment(0.8, waves=2))
    assert len(page("section")) == 8
    assert not explained(page)
    for section in page("section"):
        assert section.img["src"].startswith("data:") and section.img["alt"] and section.select("p.text")
        lesson = section.a["href"].removeprefix("https://example.org/book/")
        assert (ROOT / lesson).with_suffix(".qmd").exists()
    assert not page.select("script, link[rel=stylesheet]")


def test_without_a_site_the_links_go_to_the_students_notebooks():
    Path("my-notebooks").mkdir()
    Path("my-notebooks/04-stroop.ipynb").touch()
    page = report(experiment(0.8, people=3))
    assert {a["href"] for a in page.select("section a")} == {"my-notebooks/04-stroop.ipynb"}
    assert "lesson 14" in part(page, 8)


def without_differences():
    trials = experiment(0.5, waves=2).assign(resp=1)
    return trials.assign(
        rt=trials.rt - trials.groupby(["id", "wave", "inc"]).rt.transform("mean") + 0.7 + 0.08 * trials.inc
    )


@pytest.mark.parametrize(
    ("trials", "parts", "reason"),
    [
        (experiment(0.8, people=1, waves=2), range(2, 9), "Too few people"),
        (experiment(0.8, people=9, waves=2), range(2, 9), "Too few people"),
        (experiment(0.8, waves=2).query("inc == 0"), range(2, 8), "only 'easy'"),
        (experiment(0.8).query("(id < 'p3') == (inc == 1)"), [2, 3, 4, 5, 7], "between groups"),
        (without_differences(), [3, 4, 5, 7], "no differences between people"),
        (experiment(0.8).assign(rt=0.5), [2, 3, 4, 5, 7], "times vary"),
        (experiment(0.8).assign(rt=None), range(2, 6), "there are none"),
        (experiment(0.8), [6], "needs two sessions"),
        (experiment(0.8).assign(resp=1), [8], "no flips"),
    ],
)
def test_an_explanation_stands_in_for_a_number_that_the_data_cannot_give(trials, parts, reason):
    page = report(trials)
    assert all(reason in explained(page)[number] for number in parts)
    assert (5 in parts) != ("Random halves" in part(page, 5))
    assert "nan" not in page.main.get_text(" ").split()


def test_times_alone_are_enough_for_the_effect():
    page = report(experiment(0.8, waves=2), columns=COLUMNS[:6] + COLUMNS[8:])
    assert set(explained(page)) == {8}
    assert "Wrong answers are among them" in part(page, 2) and "no wrong answers" not in part(page, 2)


@pytest.mark.parametrize(("reliability", "stability", "unbalanced"), [(0.5, 0.7, False), (0.8, 0.3, True)])
def test_the_latent_interval_holds_the_truth_and_no_more(reliability, stability, unbalanced):
    studies = (experiment(reliability, 60, seed, unbalanced, 2, stability) for seed in range(100))
    lower, upper = np.transpose([latent_interval(study, draws=1000) for study in studies])
    assert np.mean((lower <= stability) & (stability <= upper)) >= 0.89  # 0.95 less three standard errors
    assert np.median(upper - lower) < 1


def test_the_latent_interval_ignores_units_and_row_order():
    trials = experiment(0.8, waves=2)
    assert latent_interval(trials[::-1].assign(rt=1000 * trials.rt)) == pytest.approx(latent_interval(trials))


def test_a_copied_session_is_pointed_out_and_gives_no_latent_correlation():
    trials = experiment(0.8)
    page = report(pd.concat([trials, trials.assign(wave=2)]))
    assert "copied" in part(page, 1) and "latent correlation of 1" not in part(page, 6)


def test_conditions_in_blocks_are_pointed_out():
    trials = experiment(0.8, people=5, unbalanced=True)
    assert "in blocks" not in part(report(trials), 1)
    assert "in blocks" in part(report(trials.sort_values("inc")), 1)


def test_text_from_the_files_stays_text():
    person, label = '<script>alert("x")</script>{{ 7 * 7 }}', "<b>$\\oops$ 難"
    page = report(experiment(0.8).replace({"p1": person, "hard": label}))
    assert not page.select("script, b")
    assert person in part(page, 3) and label in part(page, 2)
    assert (
        "&lt;b&gt;$\\oops$ 難"
        in base64.b64decode(page.select_one("#part-2 img")["src"].split(",")[1]).decode()
    )


def test_checks_point_out_and_only_options_remove():
    trials = experiment(0.8)
    trials.loc[trials.id == "p3", "resp"] = [0, 1] * 30
    trials = pd.concat([trials, trials.query("id == 'p5'").assign(id="twin")])
    trials.loc[trials.query("id == 'p1'").index[0], "rt"] = 20
    checks = part(report(trials), 1)
    assert "Stray times: 1 over" in checks and "right: 'p3'" in checks and "copied: 'p5' and 'twin'" in checks
    page = report(trials, "--trim", 0.15, 3, "--exclude", "P3", "twin")
    assert not page.select("#part-1 .alert")
    assert "of 39 people" in part(page, 2)


def test_three_conditions_need_a_choice_which_sets_the_sign():
    trials = experiment(0.8)
    trials.loc[::10, "condition"] = "neutral"
    with pytest.raises(Refusal, match="--compare BASE OTHER"):
        report(trials)
    assert "ms less than 'hard' trials: an effect of −" in part(
        report(trials, "--compare", "hard", "easy"), 2
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--rt-unit", "ms"], '--rt-unit "s"'),
        (["--rt", "rtt"], "Did you mean 'rt'"),
        (["--where", "wave"], "COLUMN=VALUE"),
        (["--trim", 150, 2000], "in seconds"),
        (["--exclude", "nobody"], "--exclude names 'nobody'"),
        (["--compare", "easy", "EASY"], "two different"),
        (["--out", "trials.csv"], "must end in .html"),
    ],
)
def test_bad_input_is_refused_in_the_commands_own_terms(options, message):
    with pytest.raises(Refusal, match=message):
        report(experiment(0.5, people=3), *options)
    assert os.listdir() == ["trials.csv"]  # noqa: PTH208
    assert len(pd.read_csv("trials.csv")) == 180


def test_only_a_report_is_overwritten():
    Path("report.html").write_text("<p>My thesis</p>")
    with pytest.raises(Refusal, match="not a report"):
        report(experiment(0.5, people=2))
    assert Path("report.html").read_text() == "<p>My thesis</p>"
    Path("report.html").unlink()
    report(experiment(0.5, people=2))
    assert "3 people" in part(report(experiment(0.5, people=3)), 1)


def test_the_command_needs_no_book_tools():
    experiment(0.8, waves=2).to_csv("trials.csv")
    code = (
        "import sys; sys.modules.update(dict.fromkeys(['yaml', 'bs4', 'nbclient', 'playwright', 'pytest']));"
        "from trialbook.commands.cli import main; main()"
    )
    done = subprocess.run(
        [sys.executable, "-c", code, "report", "trials.csv", *COLUMNS], capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.endswith("Wrote report.html\n")
