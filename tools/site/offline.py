"""Make built pages ask no other host for anything, and give them the script and fonts that they need."""

import re
from pathlib import Path

from tools.site.fonts import write_fonts
from trialbook.commands.project import write
from trialbook.lesson import widgets

# Quarto adds require.js and jQuery from a CDN to any page with HTML output. Nothing here uses them.
CDN_SCRIPT = re.compile(
    r"""<script [^>]*src="https://[^>]*></script>|<script [^>]*>define\('jquery'.*?</script>"""
)
WIDGETS = (
    '<link rel="stylesheet" href="../assets/widgets.css"><script defer src="../assets/widgets.js"></script>'
)
SKIP = (
    '<a class="skip-link" href="#quarto-document-content">Skip to the text</a>'  # Quarto has no hook so early
)


def make_self_contained(site: Path) -> None:
    assets = site / "assets"
    write(assets / "widgets.js", widgets.script())
    write(assets / "widgets.css", widgets.stylesheet())
    write_fonts(assets)
    for page in [*site.glob("*.html"), *site.glob("*/*.html")]:
        html = CDN_SCRIPT.sub("", page.read_text(encoding="utf-8"))
        html = re.sub(r"<body[^>]*>", rf"\g<0>{SKIP}", html, count=1)
        up = "" if page.parent == site else "../"
        head = f'<link rel="stylesheet" href="{up}assets/fonts.css">' + WIDGETS * (
            'class="tb-widget"' in html
        )
        write(page, html.replace("</head>", f"{head}\n</head>", 1))
