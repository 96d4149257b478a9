"""Files that no FlowState of this version writes. These run inside a computer's process, with its keys."""

import json
from unittest import mock

from relay.sync import cards, envelopes, membership, rounds
from relay.sync.cards import Cards
from relay.sync.membership import Key, Membership
from relay.sync.segments import Store


def _put(own, path):
    own.carrier().publish([path], [], forget=False)


def sync_in_a_newer_format():
    with mock.patch.object(envelopes, "FORMAT", envelopes.FORMAT + 1):
        rounds.run()


def last_line():
    own = membership.require()
    return json.dumps(next(Store(own).lines_after(own.id, own.lines_written - 1)))


def write_line(text):
    own = membership.require()
    store = Store(own)
    segment = store.write(own.id, own.lines_written + 1, [text.encode()])
    _put(own, store.path(segment))
    store.drop(segment)
    return segment.name


def write_card(header=None, computer=None, **content):
    """Write this computer's card, with some of what it says replaced."""
    own = membership.require()
    path = Cards(own, own.carrier(), {}).write({}, {}, [])
    card, key = envelopes.verify(path.read_bytes()), own.current_key()
    told = json.loads(card.open(key)) | content
    told["computer"] |= computer or {}
    clear = {name: card.header[name] for name in cards.Header.model_fields} | (header or {})
    path.write_bytes(envelopes.seal(path.name, json.dumps(told).encode(), key, own.signer, **clear))
    _put(own, path)
    return path.name


def plant_a_key():
    """Hand the others a key that is said to be safe from this computer, and keep it."""
    own = membership.require()
    own.add_key(planted := bytes(32))
    own.save()
    write_card(keys={envelopes.key_id(planted): Key(secret=planted.hex(), unknown_to=[own.id]).model_dump()})


def make_up_a_computer(*, has_the_key=True, newer_by=0):
    own = membership.require()
    made_up = Membership.new(own.place, own.current_key() if has_the_key else None)
    made_up.me.name = "made up"
    with mock.patch.object(Membership, "save"), mock.patch.object(envelopes, "FORMAT", envelopes.FORMAT + newer_by):
        _put(own, Cards(made_up, own.carrier(), {}).write({}, {}, []))
    return made_up.id


def all_it_can_read():
    """Try every file with every key that this computer has, or can unwrap."""
    own = membership.require()
    carrier = own.carrier()
    files = [envelopes.verify(data) for _, data in carrier.read_all(carrier.look())]
    for file in files:
        if wrapped := file.header.get("keys", {}).get(own.id):
            own.add_key(envelopes.unwrap_key(wrapped, own.signer))
    return "".join(
        file.open(own.secret(file.header["key"])).decode() for file in files if file.header["key"] in own.keys
    )
