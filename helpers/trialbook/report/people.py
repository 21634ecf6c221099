"""What a report says of how people differ. A part goes on until it meets what the data cannot answer."""

import numpy as np
import pandas as pd

from trialbook import effects, flips
from trialbook.columns import listed
from trialbook.reliability import trials_needed
from trialbook.report import plots
from trialbook.report.blocks import (
    LEAST_PEOPLE,
    Alert,
    Blocks,
    Table,
    Unanswerable,
    tabled,
    with_interval,
)
from trialbook.report.differences import Differences, Pair

TARGETS = (0.7, 0.8, 0.9)


def persons(found: Differences) -> Blocks:
    people, (baseline, other) = found.people, found.conditions
    yield (
        f"A person's effect is their {'mean time' if found.timed else 'error rate'} on '{other}' trials "
        f"minus that on '{baseline}' trials."
        + " Those two lie furthest apart; --compare BASE OTHER chooses others." * found.by_extremes
        + f" The part of each time that is due to {listed(found.net_of)} is taken out first."
        * bool(found.net_of)
        + " All groups are taken together." * ("group" in found.trials)
    )
    present = pd.Index(found.trials.id[found.trials.wave == found.waves[0]].unique())
    if len(absent := present.difference(people.index)):
        yield Alert(f"Left out, for under two usable trials of a kind: {listed(absent, most=30)}.")
    yield (
        f"{(people.effect > 0).sum():,} of {len(people):,} people have a raw effect above zero. Noise "
        "alone can turn a raw effect round, so that is no count of true ones."
    )
    table = people[["n0", "n1", "effect"]]
    if found.timed:
        try:
            found.require_differences()
        except Unanswerable as reason:  # the raw effects need no model, so they are still shown
            yield reason
        else:
            table = table.join(effects.shrunken(people))
            yield (
                f"The raw effects have an SD of {table.effect.std():,.0f} ms. Part of that is luck, so the "
                "model pulls each towards the average, and further for a noisier person. The shrunken effect "
                "is the better guess at a person's true one."
            )
    yield plots.people(table, found.unit)
    table = table.loc[present.intersection(table.index, sort=False)].rename_axis("Person")
    names = {f"n{i}": f"Trials, {label}" for i, label in enumerate(found.conditions)}
    names |= {"effect": f"Raw ({found.unit})", "estimate": "Shrunken (ms)"}
    yield tabled(table, dict.fromkeys(table, ",.0f"), "Every person's effect", **names)


def reliability(found: Differences) -> Blocks:
    by_halves = found.by_halves.clip(lower=0)
    if not found.timed:
        yield f"By random halves, the effects have a reliability of {with_interval(by_halves, '.2f')}."
        return
    found.require_differences()
    by_model = found.by_model
    yield (
        f"By the model, the effects in this sample have a reliability of {with_interval(by_model, '.2f')}: "
        f"that share of their variance is true. Random halves give {with_interval(by_halves, '.2f')}."
    )
    if by_model.lower <= 0:
        yield Alert("The reliability cannot be told from zero: people may not differ in this effect at all.")
    if abs(by_model.estimate - by_halves.estimate) > 0.1:
        yield Alert("The two methods differ by over 0.1. Look for stray times, and trust neither very far.")
    yield from _sources(found)


def _sources(found: Differences) -> Blocks:
    model, of_effect = found.model, found.by_model.estimate
    person_sd, noise = model.sd("id", "inc"), model.sd("residual")
    halfway = np.array([1, 0.5])  # a person's mean lies halfway between their two conditions
    of_means = max(halfway @ model.estimates.covariances[0] @ halfway, 0)
    of_mean = of_means / (of_means + (found.people.se**2).mean() / 4)
    least, most = (effects.noise(found.first) ** 2).groupby(found.first.id).mean().quantile([0.1, 0.9]) ** 0.5
    yield (
        f"People differ in the effect with an SD of {person_sd:,.0f} ms, and in their "
        f"'{found.conditions[0]}' speed with an SD of {model.sd('id'):,.0f} ms. A single trial wanders by "
        f"{noise:,.0f} ms"
        + f", or by {least:,.0f} to {most:,.0f} ms for four people in five" * bool(most > 1.1 * least)
        + f". People's mean times have a reliability of {of_mean:.2f}."
    )
    shares = pd.DataFrame(
        {
            "One trial": [of_means, person_sd**2 / 4, noise**2],
            "A person's mean": [of_mean, 0, 1 - of_mean],
            "A person's effect": [0, of_effect, 1 - of_effect],
        },
        ["Speed", "Effect", "Noise"],
    )
    yield plots.shares(shares / shares.sum())
    if model.notes:
        yield Alert(
            "The fit is singular: it makes the effect a straight-line function of speed, or gives one of "
            "them no spread. That is common with few people or trials, and it tends to overstate the "
            "effect's SD."
        )


def correlation(pair: Pair) -> Blocks:
    observed, (one, other) = pair.observed, pair.places
    yield (
        f"For the {len(pair.effects):,} people with an effect {one} and {other}, the observed effects "
        f"correlate {with_interval(observed.loc['effect'], '.2f')}, and the "
        f"{'mean times' if pair.timed else 'error rates'} {with_interval(observed.loc['mean'], '.2f')}."
    )
    yield plots.pairs(pair.effects, "ms" if pair.timed else "points", pair.across == "wave")
    if not pair.timed:
        return
    yield (
        "With each person's trial noise set aside, the true effects have a latent correlation of "
        f"{with_interval(pair.latent.loc['effect'], '.2f')}, and the true mean times one of "
        f"{with_interval(pair.latent.loc['mean'], '.2f')}. A latent correlation says nothing of how well one "
        "session measures a person."
    )
    if not abs(pair.latent.estimate["effect"]) < 0.995:
        yield Alert(
            "The effects' latent correlation is at its limit. Read that as too little information to "
            "separate true differences from noise, and go by the interval."
        )


def plan(found: Differences) -> Blocks:
    found.require_differences(clear=True)
    length = effects.effective_trials(found.people)
    # Each end of the reliability's interval implies a ratio of person SD to trial noise.
    ratios = np.sqrt(2 / length * found.by_model / (1 - found.by_model))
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


def flip_indices(answers: pd.DataFrame) -> Blocks:
    """Nothing at all, unless enough people have both right and wrong answers."""
    if answers.resp.isna().all():
        return
    runs = flips.indices(answers)
    if (runs.status == "ok").sum() < LEAST_PEOPLE:
        return
    runs = runs[runs.status != "too short"]
    yield (
        f"On average, {runs.raw.mean():.1%} of neighbouring trials flip between right and wrong, and "
        f"accuracy alone predicts {(runs.raw - runs.excess_exact).mean():.1%}. The exact excess is the "
        "difference: below zero, errors come in streaks. The median person makes "
        f"{runs.errors.median():,.0f} errors."
        + (" With so few, a person's own index says little." if runs.errors.median() < 10 else "")
    )
    yield plots.flips(runs)
    names = {"raw": "Raw rate", "detrended": "Detrended", "excess": "Excess", "excess_exact": "Exact excess"}
    card = flips.scorecard(runs, flips.indices(answers, halves=True), list(names))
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
