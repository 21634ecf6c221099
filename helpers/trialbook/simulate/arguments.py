"""What a simulator is given: a seed, and numbers to check."""

from numbers import Integral

import numpy as np


def stream(seed: int | np.random.Generator, name: str) -> np.random.Generator:
    """A simulator's random numbers. A generator is used as it is; a whole number starts the stream `name`.

    Two simulators that shared `default_rng(seed)` would draw the same numbers, and so would your own code.
    Things that are meant to be unrelated, such as skill and streakiness, would then correlate perfectly.
    """
    if isinstance(seed, Integral):
        return np.random.default_rng(np.random.SeedSequence(int(seed), spawn_key=tuple(name.encode())))
    return np.random.default_rng(seed)


def require_counts(least: int = 1, **counts: int) -> None:
    for name, count in counts.items():
        if not isinstance(count, Integral) or count < least:
            raise ValueError(f"{name} must be a whole number, {least} or more. Got {count!r}.")


def require_sds(**sds: float) -> None:
    for name, sd in sds.items():
        if not sd >= 0:
            raise ValueError(f"{name} is an SD, so it must be 0 or more. Got {sd!r}.")


def require_fractions(**fractions: float) -> None:
    for name, fraction in fractions.items():
        if not 0 <= fraction <= 1:
            raise ValueError(f"{name} must lie between 0 and 1. Got {fraction!r}.")
