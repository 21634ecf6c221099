"""Children doing a battery of tasks, with or without a trait of streakiness."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import special

from trialbook.simulate.arguments import require_counts, require_fractions, stream

SITES = {"east": 0.1, "north": 0.3, "south": -0.3, "west": -0.1}  # each one's shift in ability
TASKS = pd.DataFrame(
    [
        ("arithmetic", 40, 0.25, 1),
        ("colours", 120, 0.5, 0),
        ("counting", 30, 0.0, 0),
        ("directions", 100, 0.5, 0),
        ("letters", 80, 0.25, 0),
        ("listening", 50, 0.25, 0),
        ("patterns", 30, 0.25, 1),
        ("pictures", 60, 0.25, 1),
        ("recall", 24, 0.0, 0),
        ("rhymes", 20, 1 / 3, 0),
        ("shapes", 40, 0.5, 1),
        ("sorting", 60, 0.0, 0),
    ],
    columns=["task", "trials", "guessing", "adaptive"],
)
LEVELS = np.linspace(-2, 1, 7)  # the difficulties that an adaptive task chooses among on each trial


def children(
    people: int = 400,
    trials: int | None = None,
    streakiness: float = 0.0,
    trend: float = -0.3,
    retested: float = 0.75,
    seed: int | np.random.Generator = 1,
    tasks: Sequence[str] = tuple(TASKS.task),
) -> pd.DataFrame:
    """Simulate children aged 5 to 12 on twelve invented tasks. The defaults give the table `children_sim`.

        P(right) = guessing + (1 - guessing) * expit(discrimination * (ability - difficulty) + trend * place)

    Ability adds up age (0.3 a year), site, a general part (SD 0.6), a part for the task (0.5) and one for
    the day (0.25). `place` runs from -1/2 on a task's first trial to 1/2 on its last. The share `retested`
    come back a year later. Tasks have from 20 to 120 trials, unless `trials` sets one length for all. Eight
    give everyone the same items in a new random order. Four are adaptive: they pick each item to suit the
    answers so far. `tasks` names the ones to give.

    An answer is right when the child's luck on that trial, a standard normal draw, falls in the share
    P(right) of its range. Luck carries over to the next trial with a correlation that is the child's own,
    the same in every task and wave: uniform between 0 and `streakiness`. So streakiness changes the order of
    right and wrong answers, and not their chance. (In an adaptive task the order steers the choice of items.)
    At 0, trials are independent given ability. One seed gives the same children at any streakiness.

    The truth is in `true_ability`, `true_streakiness` and `true_p`.

    >>> streaky = tb.simulate.children(people=10, trials=20, retested=1, streakiness=0.8)
    >>> streaky.groupby("wave").size().tolist()
    [2400, 2400]
    """
    require_counts(people=people)
    if trials is not None:
        require_counts(2, trials=trials)
    require_fractions(streakiness=streakiness, retested=retested)
    if not len(tasks) or not set(tasks) <= set(TASKS.task):
        raise ValueError(f"tasks must be a list of some of {', '.join(TASKS.task)}. Got {tasks!r}.")
    rng = stream(seed, "children")
    first = pd.DataFrame(
        {
            "id": np.arange(1, people + 1),
            "site": np.resize(list(SITES), people),
            "wave": 1,
            "age": rng.uniform(5, 11, people).round(1),
            "general": rng.normal(0, 0.6, people),
            "true_streakiness": streakiness * rng.random(people),
        }
    )
    second = first.head(round(retested * people))
    visits = pd.concat([first, second.assign(wave=2, age=(second.age + 1).round(1))], ignore_index=True)
    general = 0.3 * (visits.age - 8.5) + visits.site.map(SITES) + visits.pop("general")
    tables, items_so_far = [], 0
    for task, length, guessing, adaptive in TASKS[TASKS.task.isin(tasks)].itertuples(index=False):
        ability = general + rng.normal(0, 0.5, people)[visits.id - 1] + rng.normal(0, 0.25, len(visits))
        runs = visits.assign(task=task, adaptive=adaptive, guessing=guessing, true_ability=ability)
        table = _sit(runs, trials or length, adaptive, trend, rng)
        tables.append(table.assign(item=table.item + items_so_far + 1))
        items_so_far += (trials or length) * (len(LEVELS) if adaptive else 1)
    seen = ["id", "site", "age", "wave", "task", "adaptive", "trial", "item"]
    known = ["difficulty", "discrimination", "guessing", "resp", "true_ability", "true_streakiness", "true_p"]
    return pd.concat(tables, ignore_index=True)[seen + known]


def _sit(
    runs: pd.DataFrame, length: int, adaptive: bool, trend: float, rng: np.random.Generator
) -> pd.DataFrame:
    """All runs of one task, a trial at a time."""
    ability, carry, guessing = runs[["true_ability", "true_streakiness", "guessing"]].to_numpy().T
    difficulty = rng.normal(np.tile(LEVELS, length), 0.15) if adaptive else rng.normal(-1.2, 0.8, length)
    discrimination = rng.lognormal(0.2, 0.2, len(difficulty))
    item = rng.permuted(np.tile(np.arange(length), (len(runs), 1)), axis=1)
    p, resp = np.empty(item.shape), np.empty(item.shape, dtype=int)
    luck, aim = rng.normal(size=len(runs)), np.full(len(runs), LEVELS.mean())
    for trial, place in enumerate(np.linspace(-0.5, 0.5, length)):
        if adaptive:
            item[:, trial] = trial * len(LEVELS) + np.abs(aim[:, None] - LEVELS).argmin(axis=1)
        shown = item[:, trial]
        knows = special.expit(discrimination[shown] * (ability - difficulty[shown]) + trend * place)
        p[:, trial] = guessing + (1 - guessing) * knows
        luck = carry * luck + np.sqrt(1 - carry**2) * rng.normal(size=len(runs))
        resp[:, trial] = special.ndtr(luck) < p[:, trial]
        # Harder after a right answer and easier after a wrong one, in ever smaller steps.
        aim += 4 * (resp[:, trial] - (1 + guessing) / 2) / (trial + 5)
    return runs.loc[runs.index.repeat(length)].assign(
        trial=np.tile(np.arange(1, length + 1), len(runs)),
        item=item.ravel(),
        difficulty=difficulty[item.ravel()],
        discrimination=discrimination[item.ravel()],
        resp=resp.ravel(),
        true_p=p.ravel(),
    )
