"""The part of `check-set` that runs in the kernel: mark right answers, wrong ones and guesses."""

import json
import os
import traceback
from collections import Counter
from itertools import combinations
from pathlib import Path

from tools.checks.set_guesses import guesses
from tools.sets.judging import Answers, Names, judge, key_of
from tools.sets.masters import Problem, read
from tools.sets.notebooks import EXAMPLE_STUDENT

LUCKY = 0.2  # the share of students whose data may happen to make a wrong answer right


class Trials:
    """Each method prints a list of faults, as its last line."""

    def __init__(self, path: str) -> None:
        self.master = read(Path(path))

    def untouched(self, names: Names) -> None:
        earning = [p for p in self.master.autograded if len(self._lost(p, names)) < len(p.awards)]
        _report([f"problem {problem.number}: the untouched notebook earns points" for problem in earning])

    def solved(self, names: Names) -> None:
        faults = []
        for problem in self.master.autograded:
            self._key(problem)  # fails here, with a traceback, if it leans on another problem
            faults += self._must_pass(problem, names, "the solution")
        if os.environ["TRIALBOOK_STAND_INS"] != "1":
            for problem in self.master.problems:
                faults += self._claims(problem, names)
        _report(faults)

    def variants(self, students: int) -> None:
        faults = []
        for problem in self.master.autograded:
            others = [f"student{number}" for number in range(1, students)] if problem.personal else []
            faults += self._variants(problem, [EXAMPLE_STUDENT, *others])
            faults += self._lucky_guesses(problem, [EXAMPLE_STUDENT, *others])
        _report(faults)

    def on_stand_ins(self) -> None:
        os.environ |= {"TRIALBOOK_STAND_INS": "1", "TRIALBOOK_STUDENT": EXAMPLE_STUDENT}
        problems = self.master.autograded
        _report([f for p in problems for f in self._must_pass(p, self._key(p), "on stand-ins, the solution")])

    def _variants(self, problem: Problem, students: list[str]) -> list[str]:
        faults = []
        wrongly_right = dict.fromkeys(problem.having("wrong"), 0)
        for student in students:
            os.environ["TRIALBOOK_STUDENT"] = student
            faults += self._must_pass(problem, self._key(problem), f"for {student}, the solution")
            for block in problem.having("also", "wrong"):
                names = self._key(problem)
                exec(block.source, names)
                if block.role == "also":
                    faults += self._must_pass(
                        problem, names, f"for {student}, the method at line {block.line}"
                    )
                else:
                    wrongly_right[block] += not self._lost(problem, names)
        faults += [
            f"problem {problem.number}: the wrong answer at line {block.line} gets full marks"
            f" for {count} of {len(students)} students"
            for block, count in wrongly_right.items()
            if count > LUCKY * len(students)
        ]
        copied = [self._copy_passes(problem, *pair) for pair in combinations(students, 2)]
        if sum(copied) > LUCKY * len(copied):
            faults.append(
                f"problem {problem.number}: a neighbour's answer gets full marks"
                f" for {sum(copied)} of {len(copied)} pairs of students"
            )
        return faults

    def _copy_passes(self, problem: Problem, neighbour: str, student: str) -> bool:
        os.environ["TRIALBOOK_STUDENT"] = neighbour
        theirs = self._key(problem)
        os.environ["TRIALBOOK_STUDENT"] = student
        return not self._lost(problem, theirs)

    def _claims(self, problem: Problem, names: Names) -> list[str]:
        faults = []
        for block in problem.having("claims"):
            try:
                exec(block.source, dict(names))
            except AssertionError as error:
                line = traceback.extract_tb(error.__traceback__)[1].lineno or 0
                faults.append(f"problem {problem.number}: the claim at line {block.line + line} is false")
        return faults

    def _key(self, problem: Problem) -> Names:
        return key_of(self.master, problem)

    def _must_pass(self, problem: Problem, names: Names, who: str) -> list[str]:
        return [f"problem {problem.number}: {who} fails {lost}" for lost in self._lost(problem, names)]

    def _lost(self, problem: Problem, names: Names) -> list[str]:
        key, answers = self._key(problem), _answers(names, problem.source("answer"))
        remarks = ((award, judge(problem, award, key, answers)) for award in problem.awards)
        return [f"{award.condition} ({remark})" for award, remark in remarks if remark is not None]

    def _lucky_guesses(self, problem: Problem, students: list[str]) -> list[str]:
        faults = []
        for award in problem.awards:
            tried, lucky = guesses(problem, award), Counter[str]()
            for student in students:
                os.environ["TRIALBOOK_STUDENT"] = student
                key = self._key(problem)
                lucky.update(
                    str(each) for each in tried if judge(problem, award, key, _answers(each, "")) is None
                )
            faults += [
                f"problem {problem.number}: the guess {guess} earns points for {count} of {len(students)}"
                for guess, count in lucky.most_common(1)
                if count == len(students) or count > max(1, 2 * LUCKY * len(students))
            ]
        return faults


def _answers(names: Names, code: str) -> Answers:
    return Answers(lambda name: names.get(name, ...), code)


def _report(faults: list[str]) -> None:
    print("\n" + json.dumps(faults))
