"""Errors that name an option, which Python spells in one way and the command line in another."""

import json
import shlex
from collections.abc import Mapping


class Option:
    """An option with a value, such as `Option(rt_unit="ms")`."""

    def __init__(self, **given: object) -> None:
        ((self.name, self.value),) = given.items()

    def __str__(self) -> str:
        value = self.value if isinstance(self.value, bool) else json.dumps(self.value, ensure_ascii=False)
        return f"{self.name}={value}"

    def as_flag(self) -> str:
        flag = f"--{self.name.replace('_', '-')}"
        match self.value:
            case True:
                return flag
            case Mapping():
                return " ".join(
                    f"{flag} {shlex.quote(f'{name}={value}')}" for name, value in self.value.items()
                )
            case list():
                return " ".join(f"{flag} {shlex.quote(str(each))}" for each in self.value)
        return f'{flag} "{self.value}"'


class OptionError(ValueError):
    """Bad input, with a message in parts: text, and the options that would mend it."""

    def __str__(self) -> str:
        return "".join(map(str, self.args))

    def with_flags(self) -> str:
        return "".join(part.as_flag() if isinstance(part, Option) else part for part in self.args)
