"""What the owner sees and decides.

Every route makes a `Decider` and calls `decisions.approve` or `reject`. Under the project's lock, those check that the
item still waits, that the policy allows the route, and that the item reads as it was shown. Its kind's `Handler` then
acts, in the same change that closes the item, so the owner's undo of a decision puts the question back. `holds.py` says
which writes wait.

A session's summary is an item too, but needs no answer. So count and list with `waiting()` or `waiting_for()`, and not
with `pending()`.

After anything that replaces a record or brings one back, call `conflicts.reconcile`.
"""
