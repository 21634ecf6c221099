"""The numbers and conclusions that a lesson publishes. Lessons only record them; the tests judge."""

import json
import os
from pathlib import Path
from typing import Any


class Results:
    """A lesson's results. Each recorded name becomes an attribute that holds its formatted text.

    >>> results = tb.Results()
    >>> results.record(".2f", slope=-0.2356)
    >>> results.slope
    '−0.24'
    """

    def __init__(self) -> None:
        self._values: dict[str, dict[str, Any]] = {}
        self._claims: dict[str, bool] = {}

    def record(self, style: str, /, **values: Any) -> None:
        """Record numbers, to be printed in a style such as ".2f", ",.0f" or ".0%"; or words, in style "s"."""
        for name, given in values.items():
            if name in self._values or hasattr(type(self), name):
                raise ValueError(f"The name '{name}' is taken.")
            if style == "s":
                value: str | float = str(given)
                text = value
            else:
                value = float(given)
                text = format(value, f"z{style}").replace("-", "−")
            self._values[name] = {"value": value, "style": style, "text": text}
        self._save()

    def claim(self, conclusion: str, holds: Any) -> None:
        """Record a conclusion that the text draws in words, with the condition that makes it true."""
        if conclusion in self._claims:
            raise ValueError(f"'{conclusion}' is claimed twice.")
        self._claims[conclusion] = bool(holds)
        self._save()

    def sampled(self, **diagnostics: Any) -> None:
        """Claim, for each posterior's `diagnostics`, that they are good enough to publish."""
        for name, found in diagnostics.items():
            for bar, cleared in found.bars.items():
                self.claim(f"{name}: {bar}", cleared)

    def __getattr__(self, name: str) -> str:
        if name not in vars(self).get("_values", ()):
            raise AttributeError(f"No result is recorded as '{name}'.")
        return self._values[name]["text"]

    def _save(self) -> None:
        if path := os.environ.get("TRIALBOOK_RECORDS"):
            Path(path).write_text(
                json.dumps({"values": self._values, "claims": self._claims}), encoding="utf-8"
            )
