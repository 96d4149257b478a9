"""Whether real output is what a page shows."""

import re
import socket

from flowstate_site import __version__

LEFT_OUT = "..."
NAME = r"<[a-z][a-z -]*>"
VARYING = {
    r"\d{4}-\d\d-\d\d": r"\d{4}-\d\d-\d\d",
    r"\d\d:\d\d(?::\d\d)?": r"\d\d:\d\d(?::\d\d)?",
    r"127\.0\.0\.1:\d+": r"127\.0\.0\.1:\d+",
    r"\b3\.\d+\.\d+\b": rf"(?:{re.escape(__version__)}|SAME)",
    r"\b(?:desk|laptop)\b": rf"(?:{re.escape(socket.gethostname())}|SAME)",
    r"\.\.\.": ".*",
    " +": " +",
}
"""What a page may have, and what that matches. SAME stands for the page's own text."""
_PIECE = re.compile("|".join(f"({piece})" for piece in [*VARYING, NAME]))


class Matcher:
    def __init__(self):
        self.named = {}

    def matches(self, shown, output):
        """Compare the page's lines with the output, and keep what each new `<name>` stood for."""
        if shown and all(line.strip() in ("", LEFT_OUT) for line in shown):
            return False
        new_names = []
        pattern = r"\s*".join(self._line(line.strip(), new_names) for line in shown if line.strip())
        found = re.fullmatch(pattern, output.strip())
        if found:
            self.named.update(zip(new_names, found.groups(), strict=True))
        return bool(found)

    def answer(self, line, question):
        """Return what the page's line types after the question, or None if it has another question."""
        for end in range(len(line), 0, -1):
            asked = line[:end].strip()
            if asked.endswith(question.strip()[-1]) and self.matches([asked], question):
                return self.put_in(line[end:].strip())
        return None

    def put_in(self, text):
        return re.sub(NAME, lambda name: self.named.get(name[0], name[0]), text)

    def _line(self, line, new_names):
        if line == LEFT_OUT:
            return r"(?m:^|$)(?s:.*?)(?m:^|$)"  # Whole lines, so that the lines around it are whole too.
        pattern, end = "", 0
        for piece in _PIECE.finditer(line):
            pattern += re.escape(line[end : piece.start()]) + self._piece(piece, new_names)
            end = piece.end()
        return pattern + re.escape(line[end:])

    def _piece(self, piece, new_names):
        text = piece[0]
        if piece.lastindex <= len(VARYING):
            return list(VARYING.values())[piece.lastindex - 1].replace("SAME", re.escape(text))
        if text in self.named:
            return re.escape(self.named[text])
        if text in new_names:
            return rf"(?:\{new_names.index(text) + 1})"
        new_names.append(text)
        return r"(\S(?:.*\S)?)"
