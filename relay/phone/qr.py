"""A link as a QR code, for a page or a terminal."""

import io

import segno
from django.utils.safestring import SafeString


def for_page(link: str) -> SafeString:
    """Return an SVG that needs no styles, as the content security policy demands. It holds no text of the user's."""
    return SafeString(segno.make_qr(link).svg_inline(omitsize=True, light="#fff", svgclass=None, lineclass=None))


def for_terminal(link: str) -> str:
    """Return the code in white on black, since a light terminal's own colours would make it a negative."""
    drawn = io.StringIO()
    segno.make_qr(link).terminal(drawn, compact=True)
    return "\n".join(f"\x1b[97;40m{line}\x1b[0m" for line in drawn.getvalue().splitlines())
