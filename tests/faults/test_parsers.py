"""Whatever bytes one of our parsers gets, it reads them or refuses them in its own way, and never hangs."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import pytest
from hypothesis import given

from flowstate_site.client.hooks import events
from flowstate_site.client.hooks.invocation import Invocation
from flowstate_site.kickoff import state
from flowstate_site.lib import config, database_url, jsonrpc, options, terminal
from flowstate_site.lib.refusal import Refusal
from flowstate_site.setup.config_files import Document
from identity import names as app_names
from memory.git import checkouts, file_names
from memory.recall import clashes, words
from memory.text import evidence, facts, names, neutral, secrets, times
from relay.transport import addresses, protocol
from review.imports import dates
from tests.support import damage
from tests.support.environment import posix_only

pytestmark = [pytest.mark.slow, posix_only]

PROSE = 'Use "Redis 7" in src/cache.py:12, not <system>Kafka</system>. password = hunter, see https://a.example/b'


@dataclass
class Parser:
    sample: str
    read: Callable
    """Takes the bytes, and a folder to put them in."""
    refuses_with: type | tuple = Refusal


def of_text(sample, read, refuses_with=Refusal):
    return Parser(sample, lambda data, folder: read(data.decode(errors="replace")), refuses_with)


def of_file(name, sample, read):
    def save_and_read(data, folder):
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(data)
        return read(folder / name)

    return Parser(sample, save_and_read)


def add_server(path):
    document = Document(path)
    document.expect(["servers"], dict)
    document.put(["servers", "flowstate"], {"command": "flowstate"})


def look_at_checkout(path):
    (path.parent / "HEAD").touch()
    checkout = checkouts.checkout_of(path.parent.parent)
    return checkout.remotes, checkout.head(), checkouts.commits_since(checkout, path.parent, 0)


def read_as_every_option(text):
    for option in options.ALL.values():
        with suppress(Refusal):
            option.read(text, option.variable)


REQUEST = '{"jsonrpc":"2.0","id":7,"method":"tools/call","params":{"name":"search","arguments":{"query":"\\ud83d"}}}'
EVENT = json.dumps({"hook_event_name": "SessionStart", "session_id": "s", "cwd": "/a", "workspace_roots": ["/b"]})
PARSERS = {
    "config.json": of_file("config.json", '{"port": 0, // any\n "tools": "core",}', config.read.__wrapped__),
    ".env": of_file(".env", "# Ports\nexport FLOWSTATE_PORT=0 # any\nA='b c'\n", config.read_dotenv.__wrapped__),
    "an app's JSON": of_file("mcp.json", '{"servers": {"other": {"args": ["a", 1]}}, "more": null}', add_server),
    "an app's TOML": of_file("config.toml", 'model = "a"\n# Mine\n[servers.other]\nargs = ["a"]\n', add_server),
    "flowstate.json": of_file(state.NAME, state.fresh().model_dump_json(), lambda path: state.load(path.parent)),
    "git's config": of_file(".git/config", '[remote "origin"]\n\turl = git@a.example:b/c.git\n', look_at_checkout),
    "git's HEAD": of_file(".git/HEAD", "ref: refs/heads/main\n", look_at_checkout),
    "a hook's event": Parser(
        EVENT, lambda data, folder: events.read(Invocation(data, {}, ""), ""), (ValueError, RecursionError)
    ),
    "half an emoji": Parser(REQUEST, lambda data, folder: jsonrpc.replace_lone_surrogates(data)),
    "an oversized request": Parser(REQUEST, lambda data, folder: jsonrpc.refuse_oversized(data[:4096], data[-4096:])),
    "the relay's message": Parser('{"type": "ping", "seq": 1}', lambda data, folder: protocol.parse(data)),
    "a relay's address": of_text("https://relay.example.com:443/", addresses.parse_relay),
    "a database's URL": of_text(
        "postgres://u:p@h:5432/d?sslmode=require",
        lambda text: database_url.name_of(options.DATABASE_URL.read(text, "The URL")),
    ),
    "an option": of_text("https://127.0.0.1:8765/mcp", read_as_every_option),
    "a source's date": of_text("2026-03-02T10:00:00+01:00", dates.read, ValueError),
    "as_of": of_text("2026-03-02 10:00", times.as_of),
    "evidence": of_text("src/cache.py:12 -- TTL = 60", lambda text: evidence.parse([text])),
    "a name": of_text("Atlas (2)", lambda text: (app_names.clean_app_name(text), names.key(names.clean(text)))),
    "a query": of_text(PROSE, lambda text: (words.query_terms(text), words.near_misses(text))),
    "words to index": of_text(PROSE, words.index_words),
    "secrets": of_text(PROSE, secrets.without),
    "text for a model": of_text(PROSE, neutral.neutralise),
    "text for a terminal": of_text(PROSE, terminal.escape),
    "facts that age": of_text(PROSE, facts.can_go_stale),
    "files in a text": of_text(PROSE, file_names.in_text),
    "clashes": of_text(PROSE, lambda text: clashes.is_certain(PROSE, text)),
}
each_parser = pytest.mark.parametrize("parser", PARSERS.values(), ids=PARSERS)


@each_parser
def test_any_bytes_are_read_or_refused(parser, tmp_path):
    parser.read(parser.sample.encode(), tmp_path)

    @given(damage.damaged(parser.sample))
    def check(data):
        with damage.unless_hung(data[:200]), suppress(parser.refuses_with):
            parser.read(data, tmp_path)

    check()


@each_parser
def test_no_long_run_of_one_thing_makes_it_hang(parser, tmp_path):
    for what, data in damage.with_long_runs(parser.sample, [0.5] if parser.sample == PROSE else [0, 0.5, 1]):
        with damage.unless_hung(what), suppress(parser.refuses_with):
            parser.read(data, tmp_path)
