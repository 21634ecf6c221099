"""The kinds of response. All that differs between them, short of fitting, is here."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special

from trialbook.columns import listed


class Family(ABC):
    """A row's response `y` is a mean, and its weight says of how much: a precision, or a number of trials."""

    name: str
    wanted: str  # what the response must be, in words
    has_noise: bool  # whether there is a residual SD to estimate

    @abstractmethod
    def read(self, name: str, response: NDArray, weights: NDArray | None) -> tuple[NDArray, NDArray]:
        """`y` and the weights, from the response's columns and any weights that were given."""

    @abstractmethod
    def mean(self, linear: Any) -> Any:
        """The expected response, from the sum of the terms."""

    @abstractmethod
    def slope(self, linear: Any) -> Any:
        """How fast the expected response rises with that sum."""

    @abstractmethod
    def scale(self, y: NDArray, offset: NDArray) -> tuple[float, float]:
        """A centre and a unit for the sum of the terms, to set priors by."""

    @abstractmethod
    def observed(self, y: NDArray, weights: NDArray) -> NDArray:
        """The response in the form that `draw` gives."""

    @abstractmethod
    def draw(self, mean: NDArray, weights: NDArray, sigma: Any, rng: np.random.Generator) -> NDArray: ...

    @abstractmethod
    def log_density(self, y: NDArray, mean: NDArray, weights: NDArray, sigma: Any) -> NDArray: ...


class Gaussian(Family):
    name, wanted, has_noise = "gaussian", "a number", True

    def read(self, name: str, response: NDArray, weights: NDArray | None) -> tuple[NDArray, NDArray]:
        if response.shape[1] != 1:
            raise ValueError(f'The response {name} is not one column. For counts, use family="binomial".')
        return response[:, 0], np.ones(len(response)) if weights is None else weights

    def mean(self, linear: Any) -> Any:
        return linear

    def slope(self, linear: Any) -> Any:
        return 1.0

    def scale(self, y: NDArray, offset: NDArray) -> tuple[float, float]:
        return float((y - offset).mean()), float((y - offset).std())

    def observed(self, y: NDArray, weights: NDArray) -> NDArray:
        return y

    def draw(self, mean: NDArray, weights: NDArray, sigma: Any, rng: np.random.Generator) -> NDArray:
        return rng.normal(mean, sigma / np.sqrt(weights))

    def log_density(self, y: NDArray, mean: NDArray, weights: NDArray, sigma: Any) -> NDArray:
        variance = sigma**2 / weights
        return -(np.log(2 * np.pi * variance) + (y - mean) ** 2 / variance) / 2


class Binomial(Family):
    name, wanted, has_noise = (
        "binomial",
        "0 or 1, a share with its trials as weights, or cbind(k, n - k)",
        False,
    )

    def read(self, name: str, response: NDArray, weights: NDArray | None) -> tuple[NDArray, NDArray]:
        if response.shape[1] == 1:
            counts = np.hstack([response, 1 - response]) * (1 if weights is None else weights[:, None])
        elif response.shape[1] == 2 and weights is None:
            counts = response
        else:
            raise ValueError(f"The response {name} must be {self.wanted}, and with cbind() have no weights.")
        if (faulty := ((counts < 0) | (np.abs(counts - counts.round()) > 1e-3)).any(axis=1)).any():
            successes, failures = counts[faulty][0]
            raise ValueError(
                f"The response '{name}' must be {self.wanted}, but one row comes to {successes:g} successes "
                f"and {failures:g} failures."
            )
        trials = counts.round().sum(axis=1)
        return counts[:, 0].round() / trials.clip(1), trials

    def mean(self, linear: Any) -> Any:
        return special.expit(linear)

    def slope(self, linear: Any) -> Any:
        return special.expit(linear) * special.expit(-linear)

    def scale(self, y: NDArray, offset: NDArray) -> tuple[float, float]:
        return -float(offset.mean()), 1.0

    def observed(self, y: NDArray, weights: NDArray) -> NDArray:
        return (y * weights).round()

    def draw(self, mean: NDArray, weights: NDArray, sigma: Any, rng: np.random.Generator) -> NDArray:
        return rng.binomial(weights.astype(int), mean)

    def log_density(self, y: NDArray, mean: NDArray, weights: NDArray, sigma: Any) -> NDArray:
        k = self.observed(y, weights)
        return log_orders(k, weights) + special.xlogy(k, mean) + special.xlog1py(weights - k, -mean)


class Bernoulli(Binomial):
    name, wanted = "bernoulli", "0 or 1"

    def read(self, name: str, response: NDArray, weights: NDArray | None) -> tuple[NDArray, NDArray]:
        if response.shape[1] != 1 or (others := np.setdiff1d(response, (0, 1))).size:
            held = listed(f"{value:g}" for value in others) if response.shape[1] == 1 else "two columns"
            raise ValueError(
                f"The response '{name}' must be 0 or 1, but holds {held}. "
                'For counts, use family="binomial".'
            )
        return super().read(name, response, weights)


FAMILIES = {family.name: family for family in (Gaussian(), Bernoulli(), Binomial())}


def log_orders(successes: NDArray, trials: NDArray) -> NDArray:
    """The log of the binomial coefficient."""
    return (
        special.gammaln(trials + 1) - special.gammaln(successes + 1) - special.gammaln(trials - successes + 1)
    )
