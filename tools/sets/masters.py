"""A problem set's master: one Markdown file with its questions, solutions, rubrics and tests."""

import ast
import dis
import re
from dataclasses import dataclass, field
from pathlib import Path

from trialbook.commands.project import ROOT, Refusal

KINDS = ("derivation", "analysis", "judgement", "design", "challenge")
SHOWN = ("text", "given", "starter", "check")  # all that a student ever gets
IN_QUESTION = ("given", "starter", "check")
IN_SOLUTION = ("answer", "worked", "claims", "test", "wrong", "also")
FENCE = re.compile(r"^```python(?: +(?P<role>\S+))? *\n(?P<code>.*?)^``` *$", re.DOTALL | re.MULTILINE)
LANDMARK = re.compile(rf"{FENCE.pattern}|^(?P<level>#+) +(?P<heading>[^\n]+)$", FENCE.flags)
INLINE = re.compile(r"`(\{[^`\"'][^`]*\})`")  # `{reliability:.2f}`, in a solution or a rubric
RUBRIC_LINE = re.compile(r"(?m)^- \(([\d.]+)\) ")


@dataclass(frozen=True)
class Block:
    role: str  # of code, or for prose: text, solution or rubric
    source: str
    line: int


@dataclass(frozen=True)
class Award:
    points: float
    condition: str
    hint: str


@dataclass
class Problem:
    number: int  # 0 is the opening of the set
    title: str
    kind: str
    blocks: list[Block] = field(default_factory=list)

    def having(self, *roles: str) -> list[Block]:
        return [block for block in self.blocks if block.role in roles]

    def source(self, *roles: str) -> str:
        return "\n\n".join(block.source for block in self.having(*roles))

    @property
    def name(self) -> str:
        return f"problem-{self.number}"

    @property
    def personal(self) -> bool:
        return "student_rng(" in self.source("given")

    @property
    def answer_names(self) -> set[str]:
        return assigned(self.source("starter"))

    @property
    def awards(self) -> list[Award]:
        calls = filter(None, map(_award_call, ast.parse(self.source("test")).body))
        return [
            Award(ast.literal_eval(points), ast.unparse(condition), ast.literal_eval(hint))
            for points, condition, hint in (call.args for call in calls)
        ]

    @property
    def test_helpers(self) -> str:
        """What the test block holds besides its awards."""
        return "\n".join(ast.unparse(s) for s in ast.parse(self.source("test")).body if not _award_call(s))

    @property
    def code_points(self) -> float:
        return sum(award.points for award in self.awards)

    @property
    def written_points(self) -> float:
        return sum(map(float, RUBRIC_LINE.findall(self.source("rubric"))))


@dataclass(frozen=True)
class Master:
    path: Path
    opening: Problem
    problems: list[Problem]

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def title(self) -> str:
        number = re.match(r"\d+", self.name)
        return f"Problem set {int(number[0])}: {self.opening.title}" if number else self.opening.title

    @property
    def autograded(self) -> list[Problem]:
        return [problem for problem in self.problems if problem.awards]

    @property
    def written(self) -> list[Problem]:
        return [problem for problem in self.problems if problem.written_points]

    @property
    def tables(self) -> list[str]:
        code = "\n".join(part.source("given", *IN_SOLUTION) for part in (self.opening, *self.problems))
        return sorted(set(re.findall(r"""tb\.load\(\s*["'](\w+)""", code)))


def assigned(code: str) -> set[str]:
    """The global names that some code sets."""
    module = compile(code, "<master>", "exec")
    return {step.argval for step in dis.get_instructions(module) if step.opname == "STORE_NAME"}


def paths() -> list[Path]:
    return sorted((ROOT / "problem-sets").glob("*.md"))


def find(name: str) -> Master:
    """A set by its number or its name, or any master by its path."""
    for path in paths():
        if name == path.stem or path.stem.startswith(f"{name.zfill(2)}-"):
            return read(path)
    if name.endswith(".md") and Path(name).is_file():
        return read(Path(name).resolve())
    raise Refusal(f"There is no set '{name}'. The sets: {', '.join(path.stem for path in paths())}.")


def read(path: Path) -> Master:
    """Parse a master. A misplaced or misspelt part is refused, since it might be shown to students."""
    text = path.read_text(encoding="utf-8-sig")
    parts: list[Problem] = []
    prose, position = "text", 0

    def line(at: int) -> int:
        return text.count("\n", 0, at) + 1

    def refuse(at: int, fault: str) -> Refusal:
        return Refusal(f"{path.name}, line {line(at)}: {fault}")

    def add(role: str, source: str, at: int) -> None:
        if source.strip() and not parts:
            raise refuse(at, "a master starts with `# Its title`.")
        if source.strip():
            parts[-1].blocks.append(Block(role, source.strip(), line(at)))

    def add_prose(end: int) -> None:
        if stray := re.search(r"(?m)^ *(```|~~~)", text[position:end]):
            raise refuse(position + stray.start(), "a block opens with ```python ROLE, and closes with ```.")
        add(prose, text[position:end], position)

    for found in LANDMARK.finditer(text):
        add_prose(found.start())
        at, position, heading = found.start(), found.end(), (found["heading"] or "").strip()
        titled = re.fullmatch(rf"(.+?) +\{{({'|'.join(KINDS)})\}}", heading)
        if not heading:
            allowed = IN_SOLUTION if prose != "text" else IN_QUESTION if len(parts) > 1 else ("given",)
            if found["role"] not in allowed:
                raise refuse(at, f"here, ```python must be followed by one of: {', '.join(allowed)}.")
            if fault := _code_fault(found["role"], found["code"]):
                raise refuse(at, fault)
            add(found["role"], found["code"], at)
        elif found["level"] == "#" and not parts:
            parts.append(Problem(0, heading, "opening"))
        elif found["level"] == "##" and titled and parts:
            parts.append(Problem(len(parts), titled[1], titled[2]))
            prose = "text"
        elif found["level"] == "###" and heading in ("Solution", "Rubric") and len(parts) > 1:
            prose = heading.lower()
        else:
            raise refuse(
                at,
                f"a heading is `### Solution`, `### Rubric`, or `## Title {{KIND}}`, where KIND is one of: "
                f"{', '.join(KINDS)}.",
            )
    add_prose(len(text))
    if len(parts) < 2:
        raise refuse(len(text), "there is no problem in it.")
    for problem in parts[1:]:
        if not problem.having("solution"):
            raise Refusal(f"{path.name}: problem {problem.number} needs a `### Solution` that explains.")
    return Master(path, parts[0], parts[1:])


def _award_call(statement: ast.stmt) -> ast.Call | None:
    match statement:
        case ast.Expr(ast.Call(ast.Name("award")) as call):
            return call
    return None


def _code_fault(role: str, code: str) -> str | None:
    try:
        statements = ast.parse(code).body
    except SyntaxError as error:
        return f"this block is not Python: {error}."
    sound = 0
    for call in filter(None, map(_award_call, statements)):
        match call.args:
            case [ast.Constant(int() | float()), _, ast.Constant(str())]:
                sound += role == "test"
    if sound != len(re.findall(r"\baward\(", code)):
        return 'write award(POINTS, CONDITION, "HINT") in a test block, outside any loop or function.'
    return None
