"""The manual's examples are run against the real product, and must print what their pages show.

    python3 manage.py test -m '' tests/manual -k guards            # check docs/guards.md
    python3 manage.py test -m '' tests/manual -k guards --fill     # write the real output where the page differs

A page's examples run from top to bottom in one temporary home, which the page calls /home/you. So write the commands,
fill in their output, read it, and shorten it with `...`. A block in any other language, such as `sh`, is not run. Use
that for what cannot run here, such as installing, and show no output in it.

Commands
--------
    ```console
    $ cd ~/atlas
    $ flowstate rules add --project Atlas "Never force-push"
    New hard rule for Atlas: Never force-push
    Add it? [y/N] y
    R1 is in force.
    laptop$ flowstate projects
    ```

Bash runs each command at a terminal. `cd` and `export` last, and a backslash continues a line. What follows a question
on its line is typed as the answer: before the first `--fill`, write `...[y/N] y`. A last line `^C` interrupts a command
that keeps running. `laptop$` is a second home. Every command must succeed, except in a block that opens with
```console fails, whose last command must fail.

Chats
-----
    ```chat
    > Claude Code starts a chat
    > You tell Claude Code: Add sqlglot to parse trigger bodies
    > Claude Code reads src/db.py
    > Claude Code edits src/db.py
    > Claude Code runs: git push --force
    > Claude Code sees `make test` fail: OperationalError: database table is locked
    > Claude Code ends its turn
    > Cursor calls log_work(project="Atlas", kind="todo",
        summary="Write the release notes")
    ```

Below each of these lines stands what FlowState answers, and nothing if it is silent. A call goes over MCP, and the rest
to the hook. The apps are Claude Code, Cursor and Codex, and they work in the first home's current folder.

What may differ
---------------
- `...` within a line stands for any text in one line. On a line of its own it stands for any number of lines.
  An output cannot be left out whole.
- `<a name>` stands for some text in one line, such as a key, and must be the same text each time. In a later command
  or answer, that text is typed in its place.
- A date, a time of day, a port of 127.0.0.1 and FlowState's version match any other. `desk` and `laptop` match this
  computer's name.
- The number of spaces does not count, and the page may break a long line.

Scenes
------
`scenes/PAGE.py`, with `_` for `-`, prepares what the page does not show. Its `prepare(desk)` runs first, and a line
`<!-- scene: NAME -->` in the page runs its `NAME(desk)` at that point. `desk` is a `homes.Home`, and `atlas.py` has the
project that most pages use.
"""
