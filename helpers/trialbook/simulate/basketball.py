"""A season of shots, in which the shooters choose their own trials."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import special

from trialbook.simulate.arguments import require_counts, require_sds, stream

ROLES = {"big": 0.3, "wing": 0.4, "guard": 0.3}
# `make` is the logit of a make at the zone's mean distance. The logit of choosing the zone is the role's
# column plus `pull` times skill. The figures are those of the Item Response Warehouse's simulated season.
ZONES = pd.DataFrame(
    [
        ("restricted_area", 0.0, 2.0, 0.55, 0.0, 0.0, 0.0, 0.0),
        ("paint", 4.0, 9.0, -0.35, -0.4, -1.0, -1.1, 0.3),
        ("midrange", 8.0, 15.5, -0.40, -1.0, -0.5, -0.4, 1.2),
        ("corner_three", 22.0, 22.75, -0.55, -3.0, -0.9, -1.5, 1.8),
        ("above_break_three", 23.75, 25.75, -0.72, -2.5, 0.3, 0.4, 2.0),
    ],
    columns=["item", "nearest", "mean_dist", "make", *ROLES, "pull"],
)
# Court markings, in feet from the basket.
LANE, FREE_THROW_LINE, CORNER_LINE, BREAK, SIDELINE = 8, 13.75, 22, 8.75, 25


def shots(
    shooters: int = 400,
    attempts: float = 330,
    skill_sd: float = 0.35,
    choice: float = 1.0,
    per_foot: float = -0.08,
    late_effect: float = -0.25,
    seed: int | np.random.Generator = 1,
) -> pd.DataFrame:
    """Simulate a basketball season, with a row for each shot. The defaults give the table `shots_sim`.

        logit P(make) = skill + zone + per_foot * (distance - the zone's mean) + late_effect * late

    Skill is normal with SD `skill_sd`, whatever the role. A shooter of average skill takes about `attempts`
    shots; better ones take more, and nobody takes under 20. Bigs stay near the basket. Better shooters move
    further out and take more late shots, by an amount that `choice` scales: at 0, only the role matters.
    The truth is in `true_skill` (logits) and `true_p`.

    >>> season = tb.simulate.shots(shooters=50, choice=0)
    >>> season.id.nunique(), season.item.nunique()
    (50, 5)
    """
    require_counts(shooters=shooters)
    require_sds(skill_sd=skill_sd)
    if not attempts > 0:
        raise ValueError(f"attempts must be more than 0. Got {attempts!r}.")
    rng = stream(seed, "shots")
    skill = rng.normal(0, skill_sd, shooters)
    role = rng.choice(list(ROLES), shooters, p=list(ROLES.values()))
    taken = rng.negative_binomial(4, 4 / (4 + attempts * np.exp(0.8 * skill))).clip(min=20)
    appeal = ZONES[role].to_numpy().T + choice * np.outer(skill, ZONES.pull)
    shooter = np.repeat(np.arange(shooters), taken)
    # The largest of logits plus Gumbel noise is a draw from the multinomial logit.
    chosen = (appeal[shooter] + rng.gumbel(size=(len(shooter), len(ZONES)))).argmax(axis=1)
    zone = ZONES.iloc[chosen].reset_index(drop=True)
    dist, x, y = _locations(zone, rng)
    late = rng.binomial(1, special.expit(special.logit(1 / 6) + choice * skill[shooter]))
    p = special.expit(skill[shooter] + zone.make + per_foot * (dist - zone.mean_dist) + late_effect * late)
    return pd.DataFrame(
        {
            "id": shooter + 1,
            "role": role[shooter],
            "item": zone.item,
            "dist": dist,
            "x": x,
            "y": y,
            "angle": angle_of(x, y),
            "late": late,
            "resp": rng.binomial(1, p),
            "true_skill": skill[shooter],
            "true_p": p,
        }
    )


def angle_of(x: NDArray, y: NDArray) -> NDArray:
    """Degrees away from straight in front of the basket, to either side: 90 is along the baseline."""
    return np.degrees(np.arctan2(np.abs(x), y + 0.0)).round(1)  # -0.0 would count as behind it


def _locations(zone: pd.DataFrame, rng: np.random.Generator) -> tuple[NDArray, NDArray, NDArray]:
    """A distance for each shot, and a spot at that distance inside its zone's markings."""
    paint, midrange, corner, above = (zone.item.eq(name).to_numpy() for name in ZONES.item[1:])
    beyond = np.where(above, rng.exponential(size=len(zone)), rng.uniform(0, 2, len(zone)))
    dist = (zone.nearest + beyond * (zone.mean_dist - zone.nearest)).to_numpy().round(1)

    def bearing_at(x: float) -> NDArray:
        return np.arcsin(x / np.maximum(dist, x))

    beside_lane = midrange & (dist < FREE_THROW_LINE)
    least = np.select([beside_lane, corner], [bearing_at(LANE), bearing_at(CORNER_LINE)], 0)
    on_arc = np.minimum(np.pi / 2 - bearing_at(BREAK), bearing_at(SIDELINE))
    most = np.select([paint, midrange, above], [bearing_at(LANE), bearing_at(CORNER_LINE), on_arc], np.pi / 2)
    bearing = rng.uniform(least, most) * rng.choice([-1, 1], len(zone))
    return dist, (dist * np.sin(bearing)).round(1), (dist * np.cos(bearing)).round(1)
