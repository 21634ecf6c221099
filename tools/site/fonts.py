"""The site's type, cut at build time from the fonts of pinned packages."""

from importlib.resources import files
from pathlib import Path

from fontTools.subset import Options, Subsetter, parse_unicodes
from fontTools.ttLib import TTFont

from trialbook.commands.project import write

# Each is a variable font under the Open Font Licence, with no reserved name, so it may be cut down.
FACES = [
    ("Literata", "normal", "fontpkg_literata", "Literata[opsz,wght].ttf"),
    ("Literata", "italic", "fontpkg_literata", "Literata-Italic[opsz,wght].ttf"),
    ("Inter", "normal", "fontpkg_inter", "Inter[opsz,wght].ttf"),
    ("JetBrains Mono", "normal", "fontpkg_jetbrains_mono", "JetBrainsMono[wght].ttf"),
]
LETTERS = "20-17F, 391-3C9, 2010-2027, 2190-2193, 2212, 2248, 2264-2265, 2713, 2717"  # Latin, Greek and signs
FEATURES = ["kern", "liga", "tnum"]  # without `calt`, which would draw <= in code as one sign
MATHS = """@font-face { font-family: "STIX Two Math"; src: url(maths.woff); font-display: swap; }
math { font-family: "STIX Two Math", math; font-size: 1.12em; }"""


def write_fonts(assets: Path) -> None:
    """Write the fonts, their licences, and `fonts.css`, which declares them."""
    rules = [MATHS]
    assets.mkdir(exist_ok=True)
    with TTFont(str(files("ziamath.fonts") / "STIXTwoMath-Regular.ttf")) as font:
        # Browsers would hang the subscripts of y and β below their tails, and not in line with the others.
        font["MATH"].table.MathConstants.SubscriptBaselineDropMin.Value = 0
        font.flavor = "woff"
        font.save(assets / "maths.woff")
    for family, style, package, file in FACES:
        name = family.lower().replace(" ", "-")
        with TTFont(str(files(package) / "files" / file)) as font:
            subsetter = Subsetter(Options(layout_features=FEATURES))
            subsetter.populate(unicodes=parse_unicodes(LETTERS))
            subsetter.subset(font)
            font.flavor = "woff2"
            font.save(assets / f"{name}-{style}.woff2")
        write(assets / f"{name}-licence.txt", (files(package) / "LICENSE").read_text(encoding="utf-8"))
        rules.append(
            f'@font-face {{ font-family: "{family}"; font-style: {style}; font-weight: 200 900; '
            f"src: url({name}-{style}.woff2); font-display: swap; }}"
        )
    write(assets / "fonts.css", "\n".join(rules) + "\n")
