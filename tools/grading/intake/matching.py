"""Decide whose each file is, from all the evidence, and the id under which it is graded."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from tools.grading.intake.roster import Roster, Student
from tools.grading.intake.submissions import COPY, Upload
from trialbook.problems import plain_id

# The kinds of evidence, from the strongest.
TOLD, BY_NUMBER, BY_NAME, BY_FILE, BY_TYPED_ID = range(5)


@dataclass(eq=False)
class Person:
    """A student of the roster, or the sender of files that match none."""

    name: str
    student: Student | None = None
    uploads: list[Upload] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)


def match(uploads: list[Upload], roster: Roster, set_name: str, told: Mapping[str, str] = {}) -> list[Person]:
    """Everyone on the roster, then everyone else who handed in. `told` is the instructor's word."""
    people = [Person(student.name, student) for student in roster.students]
    known = {
        person: student.spellings | student.plain_ids for person in people if (student := person.student)
    }
    claims: dict[Person, list[tuple[int, list[Upload]]]] = defaultdict(list)
    strays = []
    for bundle in _bundles(uploads):
        origin = bundle[0].origin
        evidence = {
            TOLD: {plain_id(told.get(each.digest, "")) for each in bundle},
            BY_NAME: {
                plain_id(origin.name),
                plain_id(origin.token if origin.platform == "Blackboard" else ""),
            },
            BY_FILE: {run for each in bundle for run in _runs(_own_words(each, set_name))},
            BY_TYPED_ID: {plain_id(each.typed_id) for each in bundle},
        }
        found = {kind: [each for each in known if texts & known[each]] for kind, texts in evidence.items()}
        numbers = {each: each.student.number for each in known if each.student and origin.number}
        found[BY_NUMBER] = [each for each in numbers if numbers[each] == origin.number]
        person, strength = _one(found)
        # Where both have a number, the platform says that this is not the student whose id is in the file.
        if not person or (strength > BY_NAME and numbers.get(person)):
            strays.append(bundle)
        else:
            claims[person].append((strength, bundle))
    for person, own in claims.items():
        strays += _settle(person, own)
    strangers = _strangers(strays, set_name)
    for stranger in strangers if known else []:
        stranger.flags.append(
            "Matches nobody on the roster. Type whose it is under `belongs to`, and grade again."
        )
    for upload in uploads:
        signs = {
            plain_id(upload.typed_id),
            plain_id(upload.origin.name),
            *_runs(_own_words(upload, set_name)),
        }
        for person in (each for each in known if not each.uploads and signs & known[each]):
            person.flags.append(f"{upload.path} may be theirs.")
    return people + strangers


def grading_ids(chosen: Mapping[Person, Upload], roster: Roster, set_name: str) -> dict[Person, str]:
    """Of a student's ids in the roster, the one that they typed, or else the kind that the class types."""
    typed = Counter(plain_id(upload.typed_id) for upload in chosen.values())
    columns = Counter(
        column
        for person, upload in chosen.items()
        for column, each in (person.student.ids.items() if person.student else ())
        if plain_id(each) == plain_id(upload.typed_id)
    )
    # Moodle's worksheet may have nothing but email addresses, while the class types student numbers.
    lacks_ids = bool(roster.platform) and not (columns or roster.id_column)
    ids = {}
    for person, upload in chosen.items():
        student, own = person.student, upload.typed_id
        if not student or not student.ids:
            ids[person] = _own_id(upload, set_name)
        elif student.has_id(own):
            ids[person] = next(each for each in student.ids.values() if plain_id(each) == plain_id(own))
        elif (
            lacks_ids
            and own
            and typed[plain_id(own)] == 1
            and not any(s.has_id(own) for s in roster.students)
        ):
            ids[person] = own
        else:
            ids[person] = student.ids[max(student.ids, key=columns.__getitem__)]
    return ids


def id_notes(typed: str, used: str) -> list[str]:
    if plain_id(typed) == plain_id(used):
        return []
    return [
        f"The notebook gives {f'the id {typed!r}' if typed else 'no id'}, and was run under '{used}'. "
        "That changes nothing for computed answers, but typed ones may have come from other data."
    ]


def _bundles(uploads: list[Upload]) -> list[list[Upload]]:
    """The files that are surely one student's: by the platform, by their folder or by their name."""
    bundles: dict[object, list[Upload]] = defaultdict(list)
    notebooks = [each for each in uploads if each.is_attempt and not each.origin.sender]
    for upload in sorted(uploads, key=lambda each: not each.is_attempt):
        owner = upload
        if not upload.is_attempt and not upload.origin.sender:
            path = PurePosixPath(upload.path)
            near = [each for each in notebooks if path.is_relative_to(each.origin.folder)]
            namesakes = [each for each in near if PurePosixPath(each.path).stem == path.stem]
            if namesakes or (near and upload.origin.folder != "." and len({e.typed_id for e in near}) == 1):
                owner = (namesakes or near)[0]
        bundles[owner.origin.sender or owner.digest].append(upload)
    return list(bundles.values())


def _one(found: Mapping[int, list[Person]]) -> tuple[Person | None, int]:
    """The strongest evidence names the candidates, and the weaker tells namesakes apart."""
    kinds = [kind for kind in sorted(found) if found[kind]]
    candidates = found[kinds[0]] if kinds else []
    for kind in kinds:
        candidates = [each for each in candidates if each in found[kind]] or candidates
    return (candidates[0], kinds[0]) if len(candidates) == 1 else (None, BY_TYPED_ID)


def _settle(person: Person, claims: list[tuple[int, list[Upload]]]) -> list[list[Upload]]:
    """Give a student their files, and return those that a platform says came from someone else."""
    strengths = {bundle[0].origin.sender: strength for strength, bundle in claims if bundle[0].origin.sender}
    best = [sender for sender, strength in strengths.items() if strength == min(strengths.values())]
    others = []
    for strength, bundle in claims:
        sender = bundle[0].origin.sender
        if sender and [sender] != best and strength > BY_NUMBER:
            others.append(bundle)
            continue
        person.uploads += bundle
        if strength > BY_NAME and bundle[0].origin.name:
            person.flags.append(f"Matched by the id alone: the platform calls them {bundle[0].origin.name}.")
    return others


def _strangers(bundles: list[list[Upload]], set_name: str) -> list[Person]:
    people: dict[str, Person] = {}
    for bundle in bundles:
        first, origin = bundle[0], bundle[0].origin
        own_id = _own_id(first, set_name)
        name = origin.name or origin.token or own_id or first.path
        # Only a file that is named for its id is surely a further attempt, and not a neighbour's copy.
        named = plain_id(own_id) in _runs(_own_words(first, set_name))
        who = origin.sender or (
            plain_id(own_id) if named else f"{plain_id(own_id)} {COPY.sub('', first.path)}"
        )
        people.setdefault(who, Person(name)).uploads += bundle
    return list(people.values())


def _own_id(upload: Upload, set_name: str) -> str:
    """Without a roster: the typed id, unless the file's name has another of the same shape."""

    def shape(text: str) -> str:
        return re.sub(r"\d", "9", re.sub(r"[^\W\d]", "a", text))

    typed, words = upload.typed_id, _own_words(upload, set_name)
    if plain_id(typed) in _runs(words):
        return typed
    alike = (
        w
        for w in words
        if (shape(w) == shape(typed) and "9999" in shape(w))
        or (not typed and re.fullmatch("a{0,3}9{5,}", shape(w)))
    )
    return next(alike, typed)


def _own_words(upload: Upload, set_name: str) -> list[str]:
    """The words that a student chose for their file and its folder."""
    chosen = COPY.sub("", upload.origin.file if upload.origin.platform else upload.path).rpartition(".")[0]
    handed_out = r"[\W_]*".join(map(re.escape, re.findall(r"[^\W_]+", set_name)))
    return re.findall(r"[^\W_]+", re.sub(rf"(?i)(?<![^\W_]){handed_out}", " ", chosen))


def _runs(words: list[str]) -> set[str]:
    return {plain_id("".join(words[i:j])) for j in range(len(words) + 1) for i in range(j)} - {""}
