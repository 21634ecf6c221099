"""Make built pages ask no other host for anything, and give them the script and font that they need."""

import re
from importlib.resources import as_file, files
from pathlib import Path

from fontTools.ttLib import TTFont

from trialbook.commands.project import write
from trialbook.lesson import widgets

# Quarto adds require.js and jQuery from a CDN to any page with HTML output. Nothing here uses them.
CDN_SCRIPT = re.compile(
    r"""<script [^>]*src="https://[^>]*></script>|<script [^>]*>define\('jquery'.*?</script>"""
)
WIDGETS = (
    '<link rel="stylesheet" href="../assets/widgets.css"><script defer src="../assets/widgets.js"></script>'
)
MATHS_FONT = """@font-face { font-family: "STIX Two Math"; src: url(maths.woff); font-display: swap; }
math { font-family: "STIX Two Math", math; font-size: 1.08em; }
"""


def make_self_contained(site: Path) -> None:
    assets = site / "assets"
    write(assets / "widgets.js", widgets.script())
    write(assets / "widgets.css", widgets.stylesheet())
    write(assets / "maths.css", MATHS_FONT)
    with as_file(files("ziamath.fonts") / "STIXTwoMath-Regular.ttf") as path, TTFont(path) as font:
        # Browsers would hang the subscripts of y and β below their tails, and not in line with the others.
        font["MATH"].table.MathConstants.SubscriptBaselineDropMin.Value = 0
        font.flavor = "woff"
        font.save(assets / "maths.woff")
    for page in [*site.glob("*.html"), *site.glob("*/*.html")]:
        html = CDN_SCRIPT.sub("", page.read_text(encoding="utf-8"))
        up = "" if page.parent == site else "../"
        head = f'<link rel="stylesheet" href="{up}assets/maths.css">' + WIDGETS * (
            'class="tb-widget"' in html
        )
        write(page, html.replace("</head>", f"{head}\n</head>", 1))
