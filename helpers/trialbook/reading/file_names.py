"""Read what a file's name says of its person, session, task, group or condition."""

import re

from trialbook.options import Option, OptionError
from trialbook.reading.files import Export, stem

ROLES = {"id": "id", "session": "wave", "task": "task", "group": "group", "condition": "condition"}
DIGITS_MEET_LETTERS = r"(?:(?<=\d)(?=\D)|(?<=\D)(?=\d))"


def roles_in(pattern: str) -> list[str]:
    """The columns of the tidy table that a pattern fills."""
    fields = re.findall(r"\{(.*?)\}", pattern)
    if not fields or len(set(fields) & ROLES.keys()) < len(fields):
        raise OptionError(
            "The pattern needs some of {id}, {session}, {task}, {group} and {condition}, each once, as in ",
            Option(from_name="sub-{id}_*"),
            ".",
        )
    return [ROLES[field] for field in fields]


def parts(export: Export, pattern: str) -> dict[str, str]:
    """What each field stands for in a file's name, less its ending. A * stands for anything.

    Two fields with no text between them part where digits meet letters, as in 12Stroop1.
    """
    wanted = re.escape(stem(pattern))
    wanted, touching = re.subn(r"\\\}(?=(\\\*)?\\\{)", lambda _: r"\}" + DIGITS_MEET_LETTERS, wanted)
    shortest = re.sub(r"\\\{(\w+)\\\}", r"(?P<\1>[^/]+?)", wanted.replace(r"\*", "[^/]*?"))
    found, longest = (
        re.search(f"(?:^|/){each}$", stem(export.path.as_posix()), re.IGNORECASE)
        for each in (shortest, re.sub(r"\+\?(?=\)\(\?:\(\?<=)", "+", shortest))
    )
    if not (found and longest):
        raise OptionError(
            f"The name '{export.name}' does not fit ", Option(from_name=pattern), ". A * fits any text."
        )
    if touching and found.groups() != longest.groups():
        raise OptionError(
            f"The name '{export.name}' fits ",
            Option(from_name=pattern),
            " in more than one way. Write out the text around the fields.",
        )
    return {ROLES[field]: text for field, text in found.groupdict().items()}
