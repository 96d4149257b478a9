"""The owner's pages. Each works as a plain form first; htmx then swaps in parts of the same templates.

A refusal is worded for apps, and reaches a page only through `review/wording.py`. If its next step names a tool or
speaks of "the user", its code needs a line in `NEXT_STEPS` there, or it needs a `for_owner`. A form that creates
something goes through `once.py`.

A view takes its `Actor` from `signed_in` or `owner_only`. With `{% posts_in_place %}`, htmx
sends the form and shows the main part of the page that comes back, so a page is always drawn whole from the database.
`pages.js` sends one write at a time, and holds keys and clicks until its answer is there. All changes of one request
share a batch, and `review/steps.py` reads the owner's steps for Undo from the journal, so a page needs no code for it.
The stylesheet and the scripts are in `flowstate_site/static/`, and the content security policy allows neither inline.
Forms build on `forms.py`, whose `EditForm` notices what changed meanwhile. The admin's `JournaledAdmin.write` calls the
same functions as any other door. A card is one file, put together from `templates/cards/`.

A template prints a command with `{% command "words" %}`, and one of FlowState's own sentences with `{% advice text %}`,
which makes each command in backticks runnable (`commands.py`). Error messages and forms' errors go through that by
themselves. Other messages do not, since they quote records.
"""
