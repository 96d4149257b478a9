"""All that FlowState keeps at the top of the data folder.

`permissions` closes just these to other users, and the manual's page of files is written from them.
"""

from typing import NamedTuple


class Entry(NamedTuple):
    holds: str
    if_deleted: str


HARMLESS = "Nothing is lost."

ENTRIES = {
    "memory.sqlite3*": Entry(
        "The memory. The `-wal` and `-shm` files hold its newest writes, so keep them with it. A file that ends in "
        "`.before-restore-TIME` is a damaged database that `restore` has replaced.",
        "FlowState tells you, and names the newest good [backup](backups.md).",
    ),
    "chats.sqlite3*": Entry(
        "[Your chats](chats.md), and your consent to reading them. No backup has this file.",
        "Chats are off. If you switch them on again, those that you made FlowState forget are read again too.",
    ),
    "attachments": Entry("The copies of attached files, each named by its SHA-256.", "They show as missing."),
    "backups": Entry(
        "[Backups](backups.md), safety copies, removed attachments, projects that sync has set aside, and `data-git/`.",
        "You cannot restore them. Undo still works.",
    ),
    "config.json*": Entry(
        "Your [settings](settings.md), and what set-up has registered with apps and the scheduler. `.bak` is the last "
        "good copy, and `.broken-TIME` one that could not be read.",
        "The defaults apply.",
    ),
    ".env": Entry(
        "Settings as `NAME=value` lines, if you write them. Variables that are not FlowState's are ignored.",
        "They no longer apply.",
    ),
    "credentials": Entry(
        "The key that signs sign-in links, and the hash of the shared token. That token and the off-site key are here "
        "too if the system's credential store cannot be used.",
        "Browsers are signed out, and a new token is made. The off-site copy needs its recovery code.",
    ),
    "sync*": Entry(
        "`sync/` has this computer's keys for [sync](sync.md) and its copy of the exchanged files. `sync-kept-out` "
        "lists the projects that stay here.",
        "Without the folder, this computer has to join again. Without the list, those projects are sent.",
    ),
    "last-seen*": Entry(
        "How the database last stood, by which FlowState notices that it was lost. It has the highest ids, the pauses "
        "and the hashes of keys and passphrase, but no record's text.",
        "It is made again.",
    ),
    "restored-*": Entry("A backup that `restore` has unpacked for you to look at.", HARMLESS),
    "unfinished-restore*": Entry("What a `restore` left when it was cut off.", HARMLESS),
    "offsite.json": Entry(
        "The repository of the off-site copy, and what this computer has pushed there.", "Run `offsite setup` again."
    ),
    "update.json": Entry("The commit and the backup from before the last update.", "That cannot be rolled back."),
    "installation.json": Entry(
        "Which copy of FlowState the Claude Code plugin and the desktop extension run.",
        "They look in your apps' configs.",
    ),
    "path-link": Entry("Where set-up has put the command on your PATH.", "`setup --remove` leaves the command there."),
    "first-run": Entry("A note that you are past the first steps on your pages.", "A new memory shows them again."),
    ".machine-id": Entry(
        "The id of a folder other than `~/.flowstate`. It keeps this folder's entries in the credential store and the "
        "scheduler apart from others'.",
        "The folder gets a new id.",
    ),
    "guards": Entry(
        "The [guards](guards.md), in the form that the hook reads.",
        "Nothing is blocked until the next brief writes them anew.",
    ),
    "repositories": Entry("Where each tied repository was last seen.", "One that has moved may have to be tied again."),
    "models": Entry("The models for search by meaning.", "Search goes by words alone."),
    "relay": Entry(
        "Your enrolment with a [relay](relay.md), its certificate and keys, and what the certificate logs have shown.",
        "You need a new code from the relay's operator, and get a new address.",
    ),
    "relay-server": Entry("On a [relay](relay-server.md), its address and its certificate.", "It gets a new one."),
    "logs": Entry(
        "Starts, stops and faults in `flowstate.log`, and how each job last ended. No record's text is logged.",
        HARMLESS,
    ),
    "run": Entry("Locks, how to reach the service, and what the hooks have told each chat.", HARMLESS),
    "profiles": Entry("A data folder like this one for each profile.", "Those memories are gone."),
}
"""Each is named by a glob pattern."""
