"""What a report says of the results. A part yields paragraphs, plots and tables, until it cannot go on."""

import numpy as np
import pandas as pd
from scipy import stats

from trialbook import effects, flips
from trialbook.columns import listed
from trialbook.reliability import effect_reliability, mean_reliability, trials_needed
from trialbook.report import plots
from trialbook.report.blocks import Alert, Blocks, Table, number, tabled, with_interval
from trialbook.report.study import Study, Unanswerable, require_people

TARGETS = (0.7, 0.8, 0.9)


def average(study: Study) -> Blocks:
    people, (baseline, other) = study.people, study.conditions
    yield (
        f"A person's effect is their mean time on '{other}' trials minus that on '{baseline}' trials. This "
        f"uses {len(study.first):,} timed trials"
        + (", and no wrong answers." if study.first.resp.notna().any() else ".")
    )
    if study.first.resp.isna().all():
        yield Alert("Wrong answers are among them. To leave those out, name their column with --correct.")
    yield plots.conditions(people, study.conditions)
    effect = study.model.fixed.loc["inc"]
    margin = stats.t.ppf(0.975, len(people) - 1) * effect.se
    yield (
        f"On average, '{other}' trials take {abs(effect.estimate):,.0f} ms "
        f"{'longer' if effect.estimate >= 0 else 'less'} than '{baseline}' trials: an effect of "
        f"{with_interval(effect.estimate + np.array([0, -margin, margin]), ',.0f', ' ms')}."
        + (" The interval includes zero." if margin >= abs(effect.estimate) else "")
    )
    yield (
        f"{(people.effect * np.sign(effect.estimate) > 0).sum():,} of {len(people):,} people have a raw "
        "effect in that direction. Noise alone can turn a raw effect round, so that is no count of true ones."
    )


def persons(study: Study) -> Blocks:
    people = study.people
    present = study.trials.id[study.trials.wave == study.waves[0]].unique()
    if len(absent := pd.Index(present).difference(people.index)):
        yield Alert(f"Left out, for under two correct, timed trials of a kind: {listed(absent, most=30)}.")
    table = people[["n0", "n1", "effect"]]
    try:
        study.require_differences()
    except Unanswerable as reason:  # the raw effects need no model, so they are still shown
        yield reason
    else:
        table = table.join(study.model.scores("id", "inc").drop(columns="term"))
        yield (
            f"The raw effects have an SD of {table.effect.std():,.0f} ms. Part of that is luck, so the "
            "model pulls each towards the average, and the shrunken effects have an SD of "
            f"{table.estimate.std():,.0f} ms. The shrunken one is the better guess at a person's true "
            "effect."
        )
    yield plots.people(table)
    table = table.loc[pd.Index(present).intersection(table.index, sort=False)].rename_axis("Person")
    names = {f"n{i}": f"Trials, {label}" for i, label in enumerate(study.conditions)}
    names |= {"effect": "Raw (ms)", "estimate": "Shrunken (ms)"}
    yield tabled(table, dict.fromkeys(table, ",.0f"), "Every person's effect", **names)


def decomposition(study: Study) -> Blocks:
    study.require_differences()
    model, length = study.model, effects.effective_trials(study.people)
    person_sd, noise = model.sd("id", "inc"), model.sd("residual")
    halfway = np.array([1, 0.5])  # a person's mean lies halfway between their two conditions
    mean_sd = float(np.sqrt(max(halfway @ model.estimates.covariances[0] @ halfway, 0)))
    of_mean, of_effect = mean_reliability(mean_sd, noise, 2 * length), study.by_model.estimate
    shares = pd.DataFrame(
        {
            "One trial": [mean_sd**2, person_sd**2 / 4, noise**2],
            "A person's mean": [of_mean, 0, 1 - of_mean],
            "A person's effect": [0, of_effect, 1 - of_effect],
        },
        ["Speed", "Effect", "Noise"],
    )
    yield (
        f"People differ in the effect with an SD of {person_sd:,.0f} ms, and in their "
        f"'{study.conditions[0]}' speed with an SD of {model.sd('id'):,.0f} ms. A single trial wanders by "
        f"{noise:,.0f} ms. Noise is {1 - of_mean:.0%} of the variance in people's mean times, which have a "
        f"reliability of {of_mean:.2f}, and {1 - of_effect:.0%} of the variance in their effects."
    )
    yield plots.shares(shares / shares.sum())
    if study.by_model.lower <= 0:
        yield Alert("The SD of the effect cannot be told from zero: people may not differ in it at all.")
    if model.notes:
        yield Alert(
            "The fit is singular: it makes the effect a straight-line function of speed, or gives one of "
            "them no spread. That is common with few people or trials, and it tends to overstate the "
            "effect's SD."
        )


def reliability(study: Study) -> Blocks:
    study.require_differences()
    model, people, by_model, by_halves = study.model, study.people, study.by_model, study.by_halves
    if by_model.lower <= 0:
        yield Alert("The reliability cannot be told from zero: people may not differ in this effect at all.")
    else:
        typical = people[["n0", "n1"]].median()
        value = effect_reliability(
            model.sd("id", "inc"), model.sd("residual"), effects.effective_trials(typical)
        )
        yield (
            f"By the model, the effects in this sample have a reliability of {with_interval(by_model, '.2f')}"
            f": that share of their variance is true. With the median {typical.n0:,.0f} "
            f"'{study.conditions[0]}' and {typical.n1:,.0f} '{study.conditions[1]}' trials for everyone, it "
            f"would be {value:.2f}."
        )
    both = pd.DataFrame({"Model": by_model, "Random halves": by_halves}).T.rename_axis("Method")
    yield plots.intervals(both.clip(lower=0), "Reliability of the effect", (0, 1))
    yield tabled(both.clip(lower=0), dict.fromkeys(both, ".2f"))
    if by_halves.estimate < 0:
        yield "The halves correlate negatively, which means no agreement, and is shown as zero."
    if abs(by_model.estimate - max(by_halves.estimate, 0)) > 0.1:
        yield Alert("The two methods differ by over 0.1. Look for stray times, and trust neither very far.")


def retest(study: Study) -> Blocks:
    found = effects.observed_retest(study.twice)
    yield (
        f"For the {study.twice.id.nunique():,} people who came twice, the observed effects correlate "
        f"{with_interval(found.loc['effect'], '.2f')} across sessions, and the mean times "
        f"{with_interval(found.loc['mean'], '.2f')}."
    )
    yield plots.retest({wave: effects.observed(rows).effect for wave, rows in study.twice.groupby("wave")})
    latent, speed = study.latent.cor("id", "inc1", "inc2"), study.latent.cor("id", "w1", "w2")
    lower, upper = effects.latent_interval(study.twice)
    span = (
        f"Allowing for each person's own noise, a 95% interval for the effects runs from "
        f"{number(lower, '.2f')} to {number(upper, '.2f')}."
    )
    if not abs(latent) < 0.995:
        yield Alert(
            "The latent correlation of the effects is at its limit, so the fit is singular. Read that as too "
            f"little information to separate change from noise, and not as perfect stability. {span}"
        )
    else:
        yield (
            "With trial noise set aside, the true effects have a latent correlation of "
            f"{number(latent, '.2f')}, and the true speeds {number(speed, '.2f')}. {span} Quote that "
            "range with it. A latent correlation says nothing of how well one session measures a person."
        )
        if not lower <= latent <= upper:
            yield Alert(
                "The model's value is outside that interval, so trust the interval. The model takes the "
                "noise to be alike for everyone at both sessions, and the effect to be unrelated to speed."
            )


def plan(study: Study) -> Blocks:
    study.require_differences(clear=True)
    length = effects.effective_trials(study.people)
    # Each end of the reliability's interval implies a ratio of person SD to trial noise.
    ratios = np.sqrt(2 / length * study.by_model / (1 - study.by_model))
    needed = pd.DataFrame({f"{t}": trials_needed(ratios, 1, t) for t in TARGETS}).T.clip(lower=1)
    needed = needed[["estimate", "upper", "lower"]].rename_axis("Reliability")
    yield (
        f"A reliability of 0.8 takes about {needed.estimate['0.8']:,.0f} correct trials in each condition, "
        f"and perhaps as many as {needed.lower['0.8']:,.0f}. Your trials are worth {length:,.0f} in each. "
        "Add more for errors, and remember that people may tire in a longer task."
    )
    longest = 1.2 * max(needed.estimate.max(), length)
    yield plots.plan(ratios, length, longest, needed.estimate)
    yield tabled(
        needed,
        dict.fromkeys(needed, ",.0f"),
        estimate="Trials of each kind",
        upper="At best",
        lower="At worst",
    )


def flip_indices(study: Study) -> Blocks:
    runs = study.runs
    yield (
        f"On average, {runs.raw.mean():.1%} of neighbouring trials flip between right and wrong, and "
        f"accuracy alone predicts {(runs.raw - runs.excess_exact).mean():.1%}. The exact excess is the "
        "difference: below zero, errors come in streaks. The median person makes "
        f"{runs.errors.median():,.0f} errors."
        + (" With so few, a person's own index says little." if runs.errors.median() < 10 else "")
    )
    yield plots.flips(runs)
    names = {"raw": "Raw rate", "detrended": "Detrended", "excess": "Excess", "excess_exact": "Exact excess"}
    require_people(len(runs), f"with {flips.LEAST_TRIALS} trials or more")
    card = flips.scorecard(runs, flips.indices(study.answers, halves=True), list(names))
    table = flips.with_intervals(card).rename(index=names).rename_axis("Index")
    table.columns = ["Correlation with accuracy", "Split-half reliability"]
    yield Table(table)
    yield (
        "An index measures a trait of its own only if it is reliable and is not just accuracy again. "
        "Brackets hold 95% intervals, and a negative reliability means none. The exact excess allows for "
        "short runs. None of these suits an adaptive task."
    )
    own = runs.set_index("id").rename_axis("Person")[["accuracy", *names]]
    yield tabled(own, {"accuracy": ".0%"} | dict.fromkeys(names, ".3f"), "Every person's indices", **names)
