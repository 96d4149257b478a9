"""What can be done to a good input: strategies for Hypothesis, and the long runs that make a pattern backtrack."""

import json
import signal
from contextlib import contextmanager

import pytest
from hypothesis import settings
from hypothesis import strategies as st

JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=4,
)
AWKWARD = ["", "\0", "\ud800", "0001-01-01", "9999-12-31T23:59:59-23:00", 10**30, -1, 1e308, float("nan"), [[]], [{}]]
_SYNTAX = rb'{ } [ ] " \ : , # - * | ` ``` --- <!-- --> /* // &a *a !! null \u0000 \ud800'
MARKS = [*_SYNTAX.split(), b"\n", b"\r", b"\t", b"\0", b"\xff", b"\xff\xfe", b"\xef\xbb\xbf", b"9" * 5000, b"[" * 5000]
RUNS = [*' \na1.-#[*`"\\/\u0301', "a ", "a-", "a:", "- ", "<!--", "/*"]
RUN_LENGTH = 120_000
"""Work that grows with the square of this passes for hung, and work that grows in step is nowhere near."""
HUNG_SECONDS = 10


def fewer(parent=None, *, by):
    """Settings for a test whose examples are costly. It gets a share of them, so the thorough profile gives it more."""
    return settings(parent, max_examples=settings().max_examples // by)


@st.composite
def _edited(draw, sample):
    for _ in range(draw(st.integers(1, 4))):
        start = draw(st.integers(0, len(sample)))
        end = start + draw(st.sampled_from([0, 0, 1, 4, 30, len(sample)]))
        sample = sample[:start] + draw(st.sampled_from(MARKS) | st.binary(max_size=4)) + sample[end:]
    return sample


@st.composite
def _with_a_wrong_value(draw, documents):
    documents = json.loads(json.dumps(documents))
    holder, key = draw(st.sampled_from(list(_places(documents))))
    holder[key] = draw(st.sampled_from(AWKWARD) | JSON)
    return "".join(f"{json.dumps(document)}\n" for document in documents).encode()


def _places(holder):
    for key, value in holder.items() if isinstance(holder, dict) else enumerate(holder):
        yield holder, key
        if isinstance(value, dict | list):
            yield from _places(value)


def damaged(sample):
    """Any bytes at all, though mostly ones that are close enough to the sample to get past the first check."""
    sample = sample.encode() if isinstance(sample, str) else sample
    ways = st.binary() | _edited(sample)
    for texts in ([sample], sample.splitlines()):
        try:
            return ways | _with_a_wrong_value([json.loads(text) for text in texts])
        except ValueError:
            continue
    return ways


def with_long_runs(sample, places=(0, 0.5, 1)):
    """Each of the runs, so far into the sample."""
    sample = sample.encode() if isinstance(sample, str) else sample
    for run in RUNS:
        for at in (int(len(sample) * place) for place in places):
            yield f"{run!r} at {at}", sample[:at] + (run * (RUN_LENGTH // len(run)) + "!").encode() + sample[at:]


@contextmanager
def unless_hung(what):
    """Counts the processor's time, so a busy machine does not matter. A regular expression heeds the signal."""

    def give_up(number, frame):
        pytest.fail(f"Hung on {what}, in {frame.f_code.co_filename}:{frame.f_lineno}.")

    before = signal.signal(signal.SIGVTALRM, give_up)
    signal.setitimer(signal.ITIMER_VIRTUAL, HUNG_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)
