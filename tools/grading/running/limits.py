"""How much a notebook may take."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Limits:
    seconds: float = 120  # for a cell
    megabytes: int = 4000
