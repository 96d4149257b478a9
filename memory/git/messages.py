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

# Git's and GitHub's own wording, which a squashed merge keeps though it has one parent.
_MERGE = re.compile(r"Merge (?:(?:(?:remote[- ]tracking |remote )?branch(?:es)?|tag|commit) ['\"]|pull request #\d)")
_BOT = re.compile(
    r"\[bot\]|\b(?:renovate|dependabot|greenkeeper|snyk-bot|weblate|transifex|imgbot\w*)\b|[ -]bot$", re.I
)
# These commit under a bot's name too, but what they commit is ordinary work.
_CODING_AGENT = re.compile(r"claude|copilot|codex|cursor|devin|gemini|jules|openhands|aider", re.I)

# What stands around a subject's own words: "fix(parser): ", "[ci skip] " or " (#123)".
_DECORATION = re.compile(r"^(?:\[[^\]]{1,30}\] ?|[\w./-]{1,30}(?:\([^)]{0,40}\))?!?: )+|\(#\d+\)|\[[\w -]{1,20}\]$")
_VERSION = r"v?\d+\.\d[\w.+-]*"
# "0.21" may as well be a rate or a timeout.
_SURE_VERSION = r"(?:v\d+(?:\.\d+){0,2}|\d+\.\d+\.\d+)(?:[.+-]?[a-z][\w.+-]*)?"
_DEPENDENCIES = r"(?:dep(?:endencie)?s|requirements|lock ?files?|submodules?|pre-commit(?: hooks)?|actions)"
_RAISE = r"(?:bump(?:ed|s|ing)?|(?:update|upgrade|refresh)[ds]?)"
_BUMP = re.compile(
    # A version alone, as in "Release 2.1.0" or "tiles@4.1.1".
    r"(?:(?:pre-?)?release[ds]?|publish|prep(?:are)?|start|tag|version|for|to|\s)*"
    rf"(?:[\w/@-]+@)?{_VERSION}(?: release)?$"
    rf"|bump(?:ed|s|ing)?(?: (?:\S+ ){{0,2}}versions?(?: numbers?)?)?(?: (?:from \S+ )?(?:to |for )?{_VERSION})?$"
    rf"|{_RAISE} (?:(?:all|dev|the|non-major|test|docs) )*{_DEPENDENCIES}$"
    rf"|{_RAISE} (?:dependency )?\S+ (?:from \S+ )?to {_SURE_VERSION}(?: in /\S*)?$"
    r"|(?:prepare (?:for )?(?:the |a )?(?:next )?)?release$|new development (?:version|cycle)$|version bump$"
    r"|(?:update|add|prepare)[ds]? (?:the |draft )?(?:change ?log|release notes)(?: entry)?(?: (?:for|to) \S+)?$"
    r"|change ?log(?: for \S+)?$",
    re.I,
)
# Ordinary work is worded like this too, so these count only if the commit touches nothing but manifests.
_MAYBE_A_BUMP = re.compile(
    rf"bump\w*(?: \S+){{1,3}}$|{_RAISE} .*\bto (?:{_VERSION}|v\d+)$"
    rf"|(?!add|drop|fix|pin|remove|require|revert|support|test|use)[\w/@-]+ {_VERSION}(?: release)?$",
    re.I,
)
_MANIFEST = re.compile(
    r"(?:^|/)(?:package\.json|(?:pyproject|cargo)\.toml|setup\.(?:py|cfg)|go\.mod|pom\.xml|gemfile|[^/]*\.gemspec"
    r"|build\.gradle(?:\.kts)?|\.pre-commit-config\.yaml|(?:[^/]*[_.-])?version(?:[_.-][^/]*)?"
    r"|requirements[^.]*\.(?:txt|in)|\.github/workflows/[^/]*|relnotes(?:/[^/]*)?)$",
    re.I,
)
_FIX = r"\W*(?:fix|correct)\w* (?:(?!(?:on|in|when|after|with|for|from|by) )\S+ ){0,3}"
_TIDYING = re.compile(
    # The slip must be what is fixed, as it is not in "Fix spelling suggestions", and no harm may be told of it.
    rf"(?:{_FIX}|(?:a|some|few|more|minor|small|two) )?"
    r"(?:typos?|typofix\w*|spelling|misspell\w*|trailing (?:white)?spaces?)(?: (?:fix\w*|errors?|mistakes?))?"
    r"(?:$|\s*[^\w\s-]| (?:in|of|on|and|from)\b)(?!.*\b(?:that|which|caus\w+|break\w*|broke|crash\w*)\b)"
    rf"|(?:{_FIX})?(?:broken|dead) links?$"
    r"|(?:(?:fix|run|apply|appease|satisfy)\w* )?(?:code |cargo |ruff )?"
    r"(?:white ?space|indent(?:ation)?|(?:re)?format(?:ting)?|fmt|lint(?:ing|er)?|style|grammar|links?"
    r"|prettier|black|clippy|pep ?8|flake8)(?: (?:fix\w*|errors?|warnings?|issues?|code|clean ?up))?$",
    re.I,
)
# These count only if the commit touches nothing but prose.
_MAYBE_TIDYING = re.compile(rf"(?:{_FIX})?(?:typos?|spelling|misspell\w*|(?:broken|dead) links?)\b", re.I)
_PROSE = re.compile(r"\.(?:md|rst|adoc)$|(?:^|/)(?:readme[^/]*|doc(?:s|umentation)?/.*\.txt)$", re.I)
# GitHub's editor proposes most of these.
_STOCK_SUBJECT = re.compile(r"(?:Update|Create|Delete) \S+\.[a-z]{1,5}|Add files via upload|[Ff]irst commit")
_FIXUP = re.compile(r"(?:fixup|squash|amend)! ")
_WIP = re.compile(r"\W?wip(?:$|\s*[^\w\s-]| - | on \S+:)", re.I)
_EMPTY_WORDS = frozenset(
    """a add added address addressed again and another apply better bit bug bugs change changed changes checkpoint ci
    clean cleaned cleanup code comment comments commit doc docs documentation edit feedback few file files fix
    fixed fixes fixing for from hotfix import improve improved improvements in init initial it little lint md merge
    minor misc more nit nits of oops plan polish pr progress readme refactor refactoring remove removed review rst save
    small some stuff suggestion suggestions temp test testing tests the things tidy tmp to try tweak tweaks typo up
    update updated updates work wording""".split()  # noqa: SIM905 - a list would take a line for each
)
_GENERATED_FILE = re.compile(
    r"(?:^|/)(?:[^/]*\.(?:lock|po|pot)|[^/]*-lock\.(?:json|yaml)|go\.sum|\.mailmap"
    r"|change(?:log|s)\.(?:md|rst|txt|adoc)|(?-i:CHANGES|CHANGELOG|ChangeLog))$",
    re.I,
)

_COMMENT = re.compile(r"^<!--.*?(?:-->|\Z)", re.M | re.S)
_TRAILER = re.compile(
    # These name people and tools. "Fixes: #12" and "Caused by: the proxy" say something, and stay.
    r"(?:(?:signed-off|co-?authored|co-developed|authored|reviewed|acked|tested|reported|suggested|helped|approved"
    r"|requested|noticed|spotted|mentored|assisted|generated)-by|cc|change-id|git-svn-id|reviewed-on|message-id"
    r"|reviewed by|made-with|piperorigin-revid|differential revision): .*"
    r"|[a-z-]{1,40}[- ](?:by|to): (?:[^<>]{0,80}<[^\s@]+@\S+>.{0,40}|[^\s@]+@\S+)"
    r"|[a-z]{1,20}-(?:source-id|(?:session|thread)(?:-id)?): \S+"
    rf"|\W{{0,4}}generated with \[?(?:{_CODING_AGENT.pattern}|crush|opencode).{{0,100}}"
    r"|\(cherry picked from commit \w+\)",
    re.I,
)
# What a pull request's template, or squashing its commits, leaves behind. A ticked box may hold the author's own words.
_TEMPLATE = re.compile(
    r"[-*] \[ \] .*|-{3,}|#{1,4} (?:summary|description)"
    r"|[-*] \[x\] (?:"
    r"I(?: have|'ve)? (?:read|signed|agree|ran|run|tested|checked|followed|commented|performed a self-review)\b.*"
    r"|I(?: have|'ve)? (?:added|updated|made corresponding changes to) (?:the )?(?:tests|doc\w+|changelog)\b.*"
    r"|my (?:code|changes?) (?:follows?|generates? no)\b.*|new and existing unit tests pass.*"
    r"|(?:bug ?fix|new feature|breaking change|refactor\w*|documentation(?: update)?)(?: \((?:non-breaking|fix or).*)?"
    r"|(?:all |unit )?(?:tests?|docs|documentation|changelog|lint\w*|ci) (?:added|updated|pass\w*)(?: locally)?\.?)",
    re.I,
)
_HEADING_OF_NOTHING = re.compile(r"^## [^\n]*\n*(?=^## |\Z)", re.M)
_WORD = re.compile(r"[^\W\d_]+")
# Chinese, Japanese, Thai and their neighbours put no spaces between words, which have about two characters.
_UNSPACED_WORD = re.compile(r"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]{1,2}")
_ADDRESS = re.compile(r"https?://\S+")


class _Noise(NamedTuple):
    reason: str
    redeemed_by: int
    """With a body of this many words, someone had something to explain, and the commit is kept."""


def noise(commit: Commit) -> str:
    """Return why the commit is not worth remembering, worded to follow "Left out as", or "" if it is."""
    if commit.is_merge:
        return MERGES
    if _BOT.search(commit.author) and not _CODING_AGENT.search(commit.author):
        return BOTS
    found = _by_subject(commit.subject[:300], commit.files) or _by_files(commit.files)
    if found and _count_words(body(commit)) < found.redeemed_by:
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


def _by_subject(subject: str, paths: tuple[str, ...] = ()) -> _Noise | None:
    own = _DECORATION.sub("", subject).strip(" .").replace("`", "")
    if _MERGE.match(subject):
        return _Noise(MERGES, 12)
    is_unfinished = _FIXUP.match(subject) or (_WIP.match(subject) and _count_words(subject) <= 5)
    if is_unfinished or _STOCK_SUBJECT.fullmatch(own) or _says_nothing(own):
        return _Noise(UNTOLD, 5)
    if _BUMP.match(own) or (_MAYBE_A_BUMP.match(own) and _touches_only(paths, _MANIFEST, _GENERATED_FILE)):
        return _Noise(BUMPS, 12)
    is_tidying = _TIDYING.match(own) or (_MAYBE_TIDYING.match(own) and _touches_only(paths, _PROSE))
    if is_tidying or subject.startswith(("style:", "style(")):
        return _Noise(TIDYING, 30)
    return None


def _by_files(paths: tuple[str, ...]) -> _Noise | None:
    return _Noise(BUMPS, 30) if _touches_only(paths, _GENERATED_FILE) else None


def _touches_only(paths: tuple[str, ...], *sorts: re.Pattern[str]) -> bool:
    return bool(paths) and all(any(sort.search(path) for sort in sorts) for path in paths)


def _count_words(text: str) -> int:
    spaced, unspaced_count = _UNSPACED_WORD.subn(" ", _ADDRESS.sub("", text))
    return unspaced_count + len(_WORD.findall(spaced))


def _says_nothing(words: str) -> bool:
    return not re.search(_VERSION, words) and _EMPTY_WORDS.issuperset(_WORD.findall(words.lower()))


def _is_boilerplate(line: str, subject: str) -> bool:
    if _TRAILER.fullmatch(line) or _TEMPLATE.fullmatch(line):
        return True
    # A squashed branch lists the subjects of its commits, of which the first often became the subject of all.
    squashed = line.removeprefix("* ")
    return squashed != line and (subject.startswith(squashed) or _by_subject(squashed[:300]) is not None)
