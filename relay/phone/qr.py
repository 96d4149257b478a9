"""A link as a QR code, for a page or a terminal."""

import io

import segno
from django.utils.safestring import SafeString


def for_page(link: str) -> SafeString:
    """Drawn with attributes alone, which the content security policy allows. None of it is the user's text."""
    return SafeString(segno.make_qr(link).svg_inline(omitsize=True, light="#fff", svgclass=None, lineclass=None))


def for_terminal(link: str) -> str:
    """In its own colours, since on a light terminal it would come out as a negative."""
    segno.make_qr(link).terminal(drawn := io.StringIO(), compact=True)
    return "\n".join(f"\x1b[97;40m{line}\x1b[0m" for line in drawn.getvalue().splitlines())
