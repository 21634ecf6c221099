"""A master's hidden tests, written as Otter's test files."""

from tools.sets.masters import Master, Problem


def key_code(master: Master, problem: Problem) -> tuple[str, str]:
    return master.opening.source("given"), problem.source("given", "answer")


def otter_test(master: Master, problem: Problem) -> str:
    """A problem's hidden tests, as the text of one of Otter's test files."""
    lines = [
        "from otter.test_files import test_case",
        "from tools.sets.judging import Key, judge",
        "OK_FORMAT = False",
        f"name = {problem.name!a}",
        f"key = Key{key_code(master, problem)!a}",
    ]
    for number, award in enumerate(problem.awards, 1):
        lines += [
            f"@test_case(points={award.points}, hidden=True, failure_message={award.hint!a})",
            f"def award_{number}(env):",
            f"    judge(env, key, {problem.test_helpers!a}, {award.condition!a})",
        ]
    return "\n".join(lines) + "\n"
