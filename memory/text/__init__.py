"""Rules for text itself, with no database: limits, names, secrets, and making it harmless.

Plain text for a model is made of `Line(label, stored)`s from `quoting.py`, inside `fenced`. A label has only our own
words, numbers and dates, and all that an app could have chosen goes in `stored`. `tests/tools/test_brief_forgery.py`
puts hostile text in every such place, so add a new one there.
"""
