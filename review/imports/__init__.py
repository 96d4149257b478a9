"""Bringing memories in: from other tools through the review queue, and from another FlowState directly.

A reader yields `Found`s. All Markdown goes through `markdown/`, which parses it with markdown-it-py, 5,000 lines at a
time, and gives each line the headings that it stands under. `staging.py` cleans them and drops what is known, in a
temporary SQLite file so that memory stays flat. They wait as `ImportEntry` rows behind one item. `batches.py` saves
them a chunk at a time while that item is approved, and undoes the chunks once it is not.

`learning.py` stages a repository's files and commits as one such import. `memory/git/messages.py` tells noise from
news, and `memory/work/commits.py` makes a commit a record, for git capture too. `memory/work/amended_commits.py` keeps
it in step with its commit. Such a record is `from_git`, and has a shelf of its own in the index. Whatever lists or
counts changes should choose `logged()` or `commits()`.

An export is a line for each row (`memory/export/archive.py`), and `flowstate2/` turns an older database into the same
lines. `whole_memory.py` reads those. Into an empty memory, and from FlowState 2, `copying.py` writes them as they are,
with their own history. Otherwise `matching.py` finds each row here, `merge_plan.py` picks the new entries, and
`merge_writer.py` hands them to the merge. A new model needs an entry in `archive.TYPES` and in
`flowstate_site/reference/export_types.py`. If it is part of a project, add it to `one_project.SHARED`. If its JSON
holds ids, add them to `renumbering.IN_JSON`.
"""
