"""A scripted participant takes the tasks in Chromium, and the book reads what it saves."""

import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from axe_playwright_python.sync_playwright import Axe
from bs4 import BeautifulSoup
from playwright.sync_api import expect
from scipy import stats

import trialbook as tb
from tools.site import jspsych
from tools.site.tasks import SOURCE, write_tasks
from trialbook.commands.project import ROOT, Refusal

pytestmark = pytest.mark.xdist_group("tasks")
TRIALS = {"stroop": 144, "flanker": 192, "brightness": 144}
SPEED = {"stroop": 680, "flanker": 430, "brightness": 620}
EFFECT = {"stroop": 110, "flanker": 55, "brightness": 80}
PRACTICE = 12
EACH = pytest.mark.parametrize("task", TRIALS)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    write_tasks(folder)
    shutil.copytree(ROOT / "theme", folder / "theme")  # for the icon
    return folder


def arrive(page, task, seed=1, own_clock=True):
    page.goto(f"tasks/{task}.html")
    prepare(page, own_clock)
    page.evaluate("(seed) => random.setSeed(seed)", str(seed))
    page.get_by_text("I need a new code").click()


def prepare(page, own_clock=True):
    page.add_script_tag(path=ROOT / "tests" / "support" / "participant.js")
    if own_clock:
        page.evaluate("participant.useOwnClock()")


def begin(page):
    page.get_by_role("button", name="Begin").click()
    expect(page.locator("#go")).to_be_visible()


def steps(task, count, seed=1):
    rng = np.random.default_rng(seed)
    times = rng.normal(SPEED[task] - 80, 50) + rng.normal(0, 50, count) + rng.exponential(80, count)
    return [
        {"time": round(time) if rng.random() > 0.01 else None, "err": rng.random() < 0.05} for time in times
    ]


def follow(page, script, effect=100, touch=False):
    """Go on through the rests to the script's end. Returns what the participant saw and did."""
    go_on = """async (script) => {
        while (participant.log.length < script.steps.length) await participant.follow(script);
        return participant.log;
    }"""
    return pd.DataFrame(page.evaluate(go_on, {"steps": script, "effect": effect, "touch": touch}))


def save(page, folder):
    with page.expect_download() as started:
        page.get_by_text("Save my trials").click()
    started.value.save_as(path := folder / started.value.suggested_filename)
    return path


def numbers(text):
    return [float(n) for n in re.findall(r"-?[\d.]*\d", text.replace("95%", "").replace("−", "-"))]


def welch(other, base):
    return [other.mean() - base.mean(), *stats.ttest_ind(other, base, equal_var=False).confidence_interval()]


def assert_is_what_was_done(saved, done):
    seen = saved.columns.intersection(["word", "ink", "target", "flankers", "level", "answer"])
    assert len(seen) >= 2
    assert saved[seen].fillna("").values.tolist() == done[seen].fillna("").values.tolist()
    np.testing.assert_array_equal(saved.rt, done.time / 1000)
    assert saved.condition.isin(["incongruent", "hard"]).tolist() == done.slow.tolist()
    assert saved.resp.tolist() == (done.answer.values == saved.get("source", done.best).values).tolist()
    assert saved.trial.tolist() == list(range(1, len(done) + 1))


@EACH
def test_twelve_people_finish_and_the_report_finds_their_planted_effect(page, tmp_path, task):
    effects = np.random.default_rng(1).normal(EFFECT[task], 15, 12).round()
    minutes = []
    for person, effect in enumerate(effects):
        arrive(page, task, seed=person)
        begin(page)
        done = follow(page, steps(task, PRACTICE + TRIALS[task], person), effect, touch=person % 2 == 1)
        minutes.append(page.evaluate("performance.now()") / 60_000)
        saved = pd.read_csv(save(page, tmp_path / "class"))
        assert_is_what_was_done(saved, done[PRACTICE:])
        assert set(saved.input.dropna()) == {["keyboard", "touch"][person % 2]}
        base, other = (1000 * times for _, times in saved.query("resp == 1").groupby("condition").rt)
        assert numbers(page.inner_text("#effect")) == pytest.approx(welch(other, base), abs=0.51)
        if task == "brightness":
            easy, hard = (100 * right for _, right in saved.groupby("condition").resp)
            assert numbers(page.inner_text("#accuracy")) == pytest.approx(welch(easy, hard), abs=0.51)
        else:
            assert set(saved.groupby(["block", "condition"]).size()) == {24}
    assert 3.5 < np.median(minutes) < 4.5
    assert tb.read_trials(tmp_path / "class").groupby("id").size().tolist() == [TRIALS[task]] * 12
    subprocess.run([sys.executable, "-m", "trialbook", "report", "class"], cwd=tmp_path, check=True)
    report = BeautifulSoup((tmp_path / "report.html").read_bytes(), "html.parser").get_text(" ")
    lower, upper = map(int, re.findall(r"The difference was \d+ ms, 95\D+(\d+)\D+(\d+)", report)[0])
    assert 0 < lower < effects.mean() < upper and upper - lower < 50


@pytest.mark.parametrize("touch", [False, True], ids=["keyboard", "touch"])
def test_real_keys_and_touches_are_timed_by_the_real_clock(page, tmp_path, touch):
    arrive(page, "flanker")
    begin(page)
    follow(page, steps("flanker", PRACTICE))
    page.reload()
    prepare(page, own_clock=False)
    screen = page.context.new_cdp_session(page)
    page.keyboard.press("Enter")
    least, most = [], []
    for wait in (0.2, 0.9):
        before = time.perf_counter()
        page.wait_for_function("participant.look()", polling=5)
        time.sleep(wait)
        if touch:
            box = page.locator("#pad [value=left]").bounding_box()
            finger = {"x": box["x"] + 9, "y": box["y"] + 9}
            screen.send("Input.dispatchTouchEvent", {"type": "touchStart", "touchPoints": [finger]})
            screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        else:
            page.keyboard.press("ArrowLeft")
        page.wait_for_function("!participant.look()", polling=5)
        least.append(wait)
        most.append(time.perf_counter() - before)
    page.keyboard.press("Escape")
    saved = pd.read_csv(save(page, tmp_path))
    assert saved[["answer", "input"]].values.tolist() == [["left", "touch" if touch else "keyboard"]] * 2
    assert saved.rt.between(least, most).all()


def test_a_reload_in_mid_trial_loses_nothing_and_goes_on_with_that_trial(page, tmp_path):
    arrive(page, "stroop")
    begin(page)
    first = follow(page, steps("stroop", PRACTICE + 61))
    cut_short = page.evaluate("participant.look()")
    page.reload()
    expect(page.locator("#progress")).to_contain_text("61 of 144")
    prepare(page)
    rest = follow(page, steps("stroop", 144 - 61, seed=2))
    assert rest.iloc[0][["word", "ink"]].tolist() == [cut_short["word"], cut_short["ink"]]
    assert_is_what_was_done(pd.read_csv(save(page, tmp_path)), pd.concat([first[PRACTICE:], rest]))


@pytest.mark.parametrize("count", [5, 30])
def test_an_early_stop_saves_its_trials_and_gives_an_effect_only_from_enough(page, tmp_path, count):
    arrive(page, "flanker")
    begin(page)
    done = follow(page, steps("flanker", PRACTICE + count))
    page.get_by_role("button", name="Pause").click()
    page.get_by_text("Stop, and see my result").click()
    expect(page.locator("#own-result")).to_contain_text("An effect needs" if count == 5 else "Your effect is")
    assert_is_what_was_done(pd.read_csv(save(page, tmp_path)), done[PRACTICE:])


def test_the_task_pauses_for_someone_who_has_gone(page):
    arrive(page, "flanker")
    begin(page)
    page.evaluate("participant.follow({steps: Array(12).fill({time: null})})")
    assert page.evaluate("participant.log.length") == 3
    page.evaluate("participant.follow({steps: []})")
    page.evaluate("dispatchEvent(new Event('blur'))")
    expect(page.locator("#go")).to_be_visible()
    assert page.evaluate("current().done.length") == 3


def test_a_second_sitting_and_another_person_leave_the_first_as_it_was(page, tmp_path):
    for code, seed in [("S07", 1), ("s08", 2), ("s07", 3)]:
        arrive(page, "stroop", seed)
        page.get_by_label("Your code").fill(code)
        begin(page)
        follow(page, steps("stroop", PRACTICE + 144, seed))
    for name in ("s07, sitting 1", "s07, sitting 2", "s08, sitting 1"):
        page.get_by_text("Another sitting").click()
        page.get_by_role("link", name=name).click()
        save(page, tmp_path)
    sizes = tb.read_trials(tmp_path).groupby(["id", "wave"]).size()
    assert sizes.to_dict() == {("s07", 1): 144, ("s07", 2): 144, ("s08", 1): 144}
    page.get_by_text("Another sitting").click()
    expect(page.get_by_label("Your code")).to_be_empty()
    page.get_by_text("I am s07").click()
    expect(page.get_by_label("Sitting")).to_have_value("3")
    for answer, left in [("dismiss", 3), ("accept", 2)]:
        page.once("dialog", lambda dialog, answer=answer: getattr(dialog, answer)())
        page.get_by_text("Delete").first.click()
        expect(page.locator("#kept li")).to_have_count(left)


@pytest.mark.parametrize("code", ["", "007", "=A1", "<b>1", "s7/2", "null"])
def test_a_code_that_a_page_or_a_spreadsheet_would_misread_is_refused(page, code):
    arrive(page, "stroop")
    page.get_by_label("Your code").fill(code)
    page.get_by_role("button", name="Begin").click()
    assert page.evaluate("localStorage.length") == 0


def test_a_browser_that_cannot_keep_a_trial_stops_and_says_why(page):
    arrive(page, "stroop")
    begin(page)
    page.evaluate("""() => {
        Storage.prototype.setItem = () => { throw new Error("full"); };
        addEventListener("unhandledrejection", (event) => event.preventDefault());
        participant.follow({steps: [{time: 500}], effect: 0});
    }""")
    expect(page.get_by_role("alert")).to_contain_text("storage")


@EACH
def test_each_screen_is_accessible_and_fits_a_phone(page, task):
    def check():
        faults = Axe().run(page).response["violations"]
        assert [fault["id"] for fault in faults if fault["impact"] in ("serious", "critical")] == []
        assert page.evaluate("document.documentElement.scrollWidth") <= 320

    page.set_viewport_size({"width": 320, "height": 568})
    arrive(page, task)
    begin(page)
    follow(page, steps(task, PRACTICE + 50))
    for part in page.locator("#pad button, #stage span, #stage canvas").all():
        expect(part).to_be_in_viewport(ratio=1)
    page.reload()
    check()
    page.get_by_text("Stop, and see my result").click()
    expect(page.locator("#effect")).to_be_visible()
    check()
    page.get_by_text("Another sitting").click()
    check()


def test_brightness_levels_follow_the_lessons_design(page):
    arrive(page, "brightness")
    drawn = pd.DataFrame(page.evaluate("Array.from({length: 1000}, design.dozen).flat()"))
    real = tb.load("brightness")
    ours, theirs = (table.groupby("source")["level"].agg(["mean", "std"]) for table in (drawn, real))
    np.testing.assert_allclose(ours, theirs, atol=0.4)  # four standard errors of a difference of means
    assert (drawn.level.min(), drawn.level.max()) == (0, 32)


def test_the_introduction_gives_each_tasks_length():
    table = re.findall(r"\((\w+)\.html\).*\| (\d+) \|", (SOURCE / "index.qmd").read_text(encoding="utf-8"))
    assert TRIALS.items() <= {task: int(count) for task, count in table}.items()


def test_jspsych_is_fetched_once_and_only_with_its_checksum(monkeypatch, tmp_path):
    jspsych.script()
    (package,) = jspsych.KEPT.glob(f"*{jspsych.SHA256[:16]}*")
    served = [b"something else", package.read_bytes()]

    def npm(command, cwd, **_):
        Path(cwd, "jspsych.tgz").write_bytes(served.pop(0))
        return subprocess.CompletedProcess(command, 0)

    monkeypatch.setattr(jspsych, "KEPT", tmp_path)
    monkeypatch.setattr(subprocess, "run", npm)
    with pytest.raises(Refusal, match="checksum"):
        jspsych.script()
    assert jspsych.script() == jspsych.script()
    assert "initJsPsych" in jspsych.script() and "sourceMappingURL" not in jspsych.script()
