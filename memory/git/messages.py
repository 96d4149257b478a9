"""Which commits are worth remembering, and which part of their messages."""

import re
from typing import NamedTuple

from memory.git.repository import Commit

MERGES = "merges"
BOTS = "bots' commits"
BUMPS = "bumps and releases"
TIDYING = "typos and tidying"
UNTOLD = "saying too little"

MOST_READ = 50_000
"""A body is read up to this many characters. More than that is a pasted log or a generated list."""

_MERGE = re.compile(r"Merge (?:(?:remote[- ]tracking |remote )?branch|pull request|tag|commit)\b")
_BOT = re.compile(
    r"\[bot\]|\b(?:renovate|dependabot|greenkeeper|snyk-bot|weblate|transifex|imgbot\w*)\b|[ -]bot$", re.I
)
# These commit under a bot's name too, but what they commit is ordinary work.
_CODING_AGENT = re.compile(r"claude|copilot|codex|cursor|devin|gemini|jules|openhands|aider", re.I)

# What stands around a subject's own words: "fix(parser): ", "[ci skip] " or " (#123)".
_DECORATION = re.compile(r"^(?:\[[^\]]{1,30}\] ?|[\w./-]{1,30}(?:\([^)]{0,40}\))?!?: )+|\(#\d+\)|\[[\w -]{1,20}\]$")
_VERSION = r"v?\d+\.\d[\w.+-]*"
_DEPENDENCIES = r"(?:dep(?:endencie)?s|requirements|lock ?files?|submodules?|pre-commit(?: hooks)?|actions)"
_BUMP = re.compile(
    # A version alone, as in "Release 2.1.0" or "Git 2.25". "Drop 2.7" says more.
    r"(?:(?:pre-?)?release[ds]?|publish|prep(?:are)?|start|tag|version|for|to|\s)*"
    rf"(?:(?!add|drop|fix|pin|remove|require|support|test|use)[\w/@-]+[ @])?{_VERSION}(?: release)?$"
    rf"|bump(?:ed|s|ing)?(?:$| \S+$|\b.*\b(?:{_VERSION}|v\d+|versions?|{_DEPENDENCIES})(?!\w))"
    rf"|(?:update|upgrade|refresh)[ds]? (?:(?:all|dev|the|non-major|test|docs) )*{_DEPENDENCIES}$"
    rf"|(?:update|upgrade)[ds]? (?:\S+ ){{1,3}}(?:from \S+ )?to {_VERSION}$"
    r"|(?:prepare (?:for )?(?:the |a )?(?:next )?)?release$|new development (?:version|cycle)|version bump"
    r"|(?:update|add|prepare)[ds]? (?:the |draft )?(?:change ?log|release notes)|change ?log\b(?: for \S+)?$",
    re.I,
)
_TIDYING = re.compile(
    r"(?:\W*(?:fix|correct)\w* (?:\S+ ){0,3}|(?:a|some|few|more|minor|small|two) )?"
    r"(?:typos?|typofix\w*|spelling|misspell\w*|(?:broken|dead) links?|trailing (?:white)?spaces?)\b"
    r"|(?:(?:fix|run|apply|appease|satisfy)\w* )?(?:code |cargo |ruff )?"
    r"(?:white ?space|indent(?:ation)?|(?:re)?format(?:ting)?|fmt|lint(?:ing|er)?|style|grammar|links?"
    r"|prettier|black|clippy|pep ?8|flake8)(?: (?:fix\w*|errors?|warnings?|issues?|code|clean ?up))?$",
    re.I,
)
# GitHub's editor proposes most of these.
_STOCK_SUBJECT = re.compile(r"(?:Update|Create|Delete) \S+\.[a-z]{1,5}|Add files via upload|[Ff]irst commit")
_UNFINISHED = re.compile(r"(?:fixup|squash|amend)! |\W?wip\b", re.I)
_EMPTY_WORDS = frozenset(
    """a add added address addressed again and another apply better bit bug bugs change changed changes checkpoint ci
    clean cleaned cleanup code comment comments commit doc docs documentation edit feedback few file files fix
    fixed fixes fixing for from hotfix import improve improved improvements in init initial it little lint md merge
    minor misc more nit nits of oops plan polish pr progress readme refactor refactoring remove removed review rst save
    small some stuff suggestion suggestions temp test testing tests the things tidy tmp to try tweak tweaks typo up
    update updated updates work wording""".split()  # noqa: SIM905 - a list would take a line for each
)
_GENERATED_FILE = re.compile(
    r"(?:^|/)(?:[^/]*\.(?:lock|po|pot)|[^/]*-lock\.(?:json|yaml)|go\.sum|change(?:log|s)(?:\.\w+)?|\.mailmap)$", re.I
)

_COMMENT = re.compile(r"^<!--.*?(?:-->|\Z)", re.M | re.S)
_BOILERPLATE = re.compile(
    # Trailers, which name people and tools. "Fixes: #12" and "BREAKING CHANGE: …" say something, and stay.
    r"(?:[a-z-]{1,30}[- ]by|cc|change-id|git-svn-id|reviewed-on|message-id|made-with|piperorigin-revid"
    r"|differential revision|[a-z]{1,20}-source-id|[a-z]{1,20}-(?:session|thread)(?:-id)?): .*"
    r"|\W{0,4}generated with .{1,100}|\(cherry picked from commit \w+\)"
    # What a pull request's template, or squashing its commits, leaves behind.
    r"|[-*] \[[ x]\] .*|-{3,}|#{1,4} (?:summary|description)",
    re.I,
)
_HEADING_OF_NOTHING = re.compile(r"^## [^\n]*\n*(?=^## |\Z)", re.M)
_WORD = re.compile(r"[^\W\d_]+")
_ADDRESS = re.compile(r"https?://\S+")


class _Noise(NamedTuple):
    reason: str
    redeemed_by: int
    """With a body of this many words, someone had something to explain, and the commit is kept."""


def noise(commit: Commit) -> str:
    """Return why the commit is not worth remembering, worded to follow "Left out as", or "" if it is."""
    if commit.is_merge or _MERGE.match(commit.subject):
        return MERGES
    if _BOT.search(commit.author) and not _CODING_AGENT.search(commit.author):
        return BOTS
    found = _by_subject(commit.subject[:300]) or _by_files(commit.files)
    if found and len(_WORD.findall(_ADDRESS.sub("", body(commit)))) < found.redeemed_by:
        return found.reason
    return ""


def body(commit: Commit) -> str:
    """Return what the body itself says, without trailers and a template's remains."""
    lines = _COMMENT.sub("", commit.body[:MOST_READ]).splitlines()
    own = [line.rstrip() for line in lines if not _is_boilerplate(line.strip(), commit.subject)]
    return re.sub(r"\n{3,}", "\n\n", _HEADING_OF_NOTHING.sub("", "\n".join(own))).strip()


def files(commit: Commit) -> list[str]:
    """Return the commit's files, beginning with those that say most about it."""
    return sorted(commit.files, key=lambda path: (bool(_GENERATED_FILE.search(path)), "test" in path.lower()))


def _by_subject(subject: str) -> _Noise | None:
    own = _DECORATION.sub("", subject).strip(" .").replace("`", "")
    if _UNFINISHED.match(subject) or _STOCK_SUBJECT.fullmatch(own) or _says_nothing(own):
        return _Noise(UNTOLD, 5)
    if _BUMP.match(own):
        return _Noise(BUMPS, 12)
    if _TIDYING.match(own) or subject.startswith(("style:", "style(")):
        return _Noise(TIDYING, 30)
    return None


def _by_files(paths: tuple[str, ...]) -> _Noise | None:
    return _Noise(BUMPS, 30) if paths and all(map(_GENERATED_FILE.search, paths)) else None


def _says_nothing(words: str) -> bool:
    return not re.search(_VERSION, words) and _EMPTY_WORDS.issuperset(_WORD.findall(words.lower()))


def _is_boilerplate(line: str, subject: str) -> bool:
    if _BOILERPLATE.fullmatch(line):
        return True
    # A squashed branch lists the subjects of its commits, of which the first often became the subject of all.
    squashed = line.removeprefix("* ")
    return squashed != line and (subject.startswith(squashed) or _by_subject(squashed[:300]) is not None)
