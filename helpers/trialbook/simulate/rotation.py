"""A mental rotation experiment whose items hide a part of its design."""

import numpy as np
import pandas as pd

from trialbook.simulate.arguments import require_counts, require_sds, stream
from trialbook.simulate.mixed import crossed, responses


def touch_rotation(
    people: int = 37,
    effects: tuple[float, float, float, float] = (2.589, -0.604, -2.032, 0.707),
    person_sd: float = 0.75,
    slope_sd: float = 0.0,
    item_sd: float = 0.0,
    seed: int | np.random.Generator = 1,
) -> pd.DataFrame:
    """Simulate Wolf and Larsen's (2024) design. The defaults give the table `touch_rotation_sim`.

    Each person looks at one shape and feels another: four figures at four angles, once as a same pair and
    once as a different, mirrored pair. An item is sheet x figure x angle, so it pools both kinds of pair.

        resp ~ angle50 * mirror + (1 + angle50 | id) + (1 | item)

    `effects` are the logits for the intercept, angle50, mirror and their product. The defaults are the
    estimates from the real data in Ben Domingue's Item Response Warehouse course; the SDs are our choice.
    `answer` and `resp` together reveal the kind of pair, which `true_mirror` confirms. The deviations are in
    `true_id`, `true_id_angle50` and `true_item`.

    >>> trials = tb.simulate.touch_rotation()
    >>> len(trials), trials.item.nunique()
    (1184, 64)
    """
    require_counts(people=people)
    require_sds(person_sd=person_sd, slope_sd=slope_sd, item_sd=item_sd)
    rng = stream(seed, "touch_rotation")
    design = crossed(id=people, figure=4, angle=[0, 50, 100, 150], true_mirror=[0, 1])
    # In the order of the design, a pair's kind could be read from its row number.
    design = design.sample(frac=1, random_state=rng).sort_values("id", kind="stable", ignore_index=True)
    design = design.assign(sheet=(design.id - 1) % 4 + 1, angle50=design.angle // 50)
    design["item"] = design.sheet.astype(str).str.cat(design[["figure", "angle"]].astype(str), sep="_")
    formula = "resp ~ angle50 * true_mirror + (angle50 | id) + (1 | item)"
    trials = responses(formula, design, effects, {"id": [person_sd, slope_sd], "item": item_sd}, seed=rng)
    trials["answer"] = np.where(trials.true_mirror == trials.resp, "different", "same")
    seen = ["id", "sheet", "item", "figure", "angle", "angle50", "answer", "resp"]
    return trials[seen].join(trials.filter(like="true_"))
