import sys
from collections.abc import Callable, Iterable

from benchmarks import commands, fits, reports
from benchmarks.agreement import agreement
from benchmarks.coverage import coverage
from benchmarks.fit_coverage import fit_coverage
from benchmarks.measure import print_table

PARTS: dict[str, Callable[[], Iterable[dict[str, object]]]] = {
    "lme4": lambda: fits.against_lme4(fits.reference()),
    "lme4-sizes": lambda: fits.against_lme4(fits.simulated((50, 500, 5000))),
    "brms": lambda: fits.against_brms(fits.reference(fits.BAYESIAN)),
    "brms-sizes": lambda: fits.against_brms(fits.simulated((20, 200, 2000))),
    "agreement": agreement,
    "fit-coverage": fit_coverage,
    "coverage": lambda: coverage(100).to_dict("records"),
    "lessons": commands.each_lesson,
    "commands": commands.quick,
    "report": reports.speed,
    "report-coverage": reports.coverage,
    "grade": commands.grading,
    "build": commands.building,
}

if unknown := set(sys.argv[1:]) - set(PARTS):
    sys.exit(f"The benchmark has no part {', '.join(unknown)}. Its parts: {', '.join(PARTS)}.")
for part in sys.argv[1:] or PARTS:
    print(f"\n## {part}\n")
    print_table(PARTS[part]())
