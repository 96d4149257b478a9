"""Getting knowledge back: the search index, search, and the brief.

`search.py` is the one way to find records, for the tool, the pages, a focus and the prompt hook. `matching.py` finds a
query's words in the index, and `named_files.py` the records about its files. `ranking.py` orders them, or
`task_ranking.py` if there are such records. `unasked/` then decides what a hook may say. `instructions/` finds the
records that an app has loaded from files such as AGENTS.md, which the brief and the hooks pass over.
`instructions/apps.py` says which app loads which. `memory/work/file_stories.py` tells a file's story, for `why` and its
page: `file_records.py` finds the records, by `file_map.py`'s stricter reading of paths, and
`memory/work/file_commits.py` joins git's commits with the stored ones. `english/subjects.toml` lists common subjects
and rival products, for `related.py`, the flags in `clashes.py` and the prompt hook.

In `brief/`, `choice.py` picks the records and `entries.py` words them. `fitting.py` puts all the pieces
in one order of worth, and takes them while they fit. `parts.py` writes those out, with the counts.

`muted.py` alone says whether the owner's "not useful here" holds for a record, which the brief and the hooks pass over
too. An action names the records that its answer shows in `Reply.read`. `call_log.py` hands those to
`memory/work/usage_log.py` with its next batch, and `usage.py` reads the weekly counts for the pages.

The index is three tables that the journal keeps in step: the words' stems, each project's `Word`s as they were written,
and the `NamedFile`s. A migration that changes what goes into them sets `rebuilds_index = True`.
"""
