"""Ratings of robot faces in three sessions, with an uncanny valley of each rater's own."""

import numpy as np
import pandas as pd
from numpy.polynomial import polynomial
from numpy.typing import NDArray

from trialbook.simulate.arguments import require_counts, require_fractions, require_sds, stream
from trialbook.simulate.mixed import crossed

ITEMS = 8
NO_VALLEY = (0.25, 0.0, 0.0)  # a dissenter's ratings rise in a straight line


def uncanny(
    people: int = 30,
    faces: int = 82,
    waves: int = 3,
    curve: tuple[float, float, float, float] = (-0.2, -0.55, 0.3, 0.8),
    curve_sd: tuple[float, float, float] = (0.12, 0.12, 0.15),
    dissenters: int = 0,
    person_sd: float = 0.18,
    item_sd: float = 0.09,
    face_sd: float = 0.1,
    taste_sd: float = 0.1,
    noise: float = 0.25,
    person_stability: float = 0.82,
    item_stability: float = 0.84,
    face_stability: float = 0.97,
    dif: float = 0.0,
    seed: int | np.random.Generator = 1,
) -> pd.DataFrame:
    """Simulate the three-session design in Schmettow (2021). The defaults give the table `uncanny_sim`.

    In each wave everyone rates every face once, on one of eight items. With x for the face's likeness,

        resp = b0 + b1 x + b2 x^2 + b3 x^3 + person + item + face + taste + noise

    `curve` holds the population's b0 to b3, and `curve_sd` how much people differ in b1 to b3. The last
    `dissenters` people have a rising line instead. Person, item and face each have an SD, and a stability:
    their correlation from one wave to the next, which is squared two waves apart. Taste is one person's
    lasting view of one face. `dif` is added to item nE1 for the raters of group b: differential item
    functioning. Ratings are not cut off at the ends of the scale.

    The truth is in `true_b1` to `true_b3`, `true_valley` (1 if the person's curve has a shoulder and then a
    trough among the faces), and the wave's `true_id`, `true_item` and `true_face`, and `true_taste`.

    >>> ratings = tb.simulate.uncanny(people=10, dissenters=2)
    >>> ratings.groupby("id").true_valley.first().tolist()
    [1, 1, 1, 1, 1, 1, 1, 1, 0, 0]
    """
    require_counts(people=people, waves=waves)
    require_counts(2, faces=faces)
    require_counts(0, dissenters=dissenters)
    require_sds(person_sd=person_sd, item_sd=item_sd, face_sd=face_sd, taste_sd=taste_sd, noise=noise)
    require_sds(curve_sd=min(curve_sd))
    require_fractions(
        person_stability=person_stability, item_stability=item_stability, face_stability=face_stability
    )
    if dissenters > people:
        raise ValueError(f"There cannot be {dissenters} dissenters among {people} people.")
    rng = stream(seed, "uncanny")
    design = crossed(id=people, wave=waves, face=faces)
    person, wave, face = (design - 1).to_numpy().T
    likeness = np.linspace(-1, 1, faces)[face]
    # Each person meets the items about equally often in a wave, dealt to the faces at random.
    dealt = (np.arange(faces) + rng.integers(ITEMS, size=(people * waves, 1))) % ITEMS
    item = rng.permuted(dealt, axis=1).ravel()
    slopes = rng.normal(curve[1:], curve_sd, (people, 3))
    slopes[people - dissenters :] = NO_VALLEY
    group_b = person % 2 == 1
    deviations = {
        "true_id": _drifting(people, waves, person_sd, person_stability, rng)[person, wave],
        "true_item": _drifting(ITEMS, waves, item_sd, item_stability, rng)[item, wave]
        + dif * (group_b & (item == 0)),
        "true_face": _drifting(faces, waves, face_sd, face_stability, rng)[face, wave],
        "true_taste": rng.normal(0, taste_sd, (people, faces))[person, face],
    }
    own_curve = curve[0] + (slopes[person] * likeness[:, None] ** [1, 2, 3]).sum(axis=1)
    design.insert(1, "group", np.where(group_b, "b", "a"))
    return design.assign(
        likeness=likeness,
        item=np.char.add("nE", (item + 1).astype(str)),
        resp=rng.normal(own_curve + sum(deviations.values()), noise),
        **{f"true_b{power}": slopes[person, power - 1] for power in (1, 2, 3)},
        true_valley=_has_valley(slopes)[person].astype(int),
        **deviations,
    )


def _drifting(levels: int, waves: int, sd: float, stability: float, rng: np.random.Generator) -> NDArray:
    """A value for each level and wave, with the same SD in every wave."""
    values = rng.normal(0, sd, (levels, waves))
    for wave in range(1, waves):
        values[:, wave] = stability * values[:, wave - 1] + np.sqrt(1 - stability**2) * values[:, wave]
    return values


def _has_valley(slopes: NDArray) -> NDArray:
    """Whether each curve rises at both ends of the scale and falls somewhere between."""
    gradient = polynomial.polyval(np.linspace(-1, 1, 401), (slopes * [1, 2, 3]).T)
    return (gradient[:, 0] > 0) & (gradient[:, -1] > 0) & (gradient.min(axis=1) < 0)
