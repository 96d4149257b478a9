from getpass import getpass
from typing import Any

from django.core.management.base import CommandParser

from flowstate_site.lib import console, control
from flowstate_site.lib.help_groups import Group
from flowstate_site.lib.refusal import Refusal
from flowstate_site.lib.subcommands import Subcommands
from identity import access, command_line, keys, passphrase
from identity.actor import IdentifiedBy
from identity.management import switches
from relay.device import state
from review import sign_ins
from review.management.sign_ins import Command as SignInsCommand


class Command(SignInsCommand):
    help = (
        "Choose who may come from the internet. It keeps your passphrase, the apps that have signed in, and tokens "
        "for others."
    )
    group = Group.REMOTE
    name = "remote"
    kind = IdentifiedBy.REMOTE_TOKEN
    other_kinds = (IdentifiedBy.OAUTH_CLIENT,)
    notes = """
        Apps sign in by OAuth, with PKCE and the scopes `flowstate:read` and `flowstate:write`. [Limits](limits.md) has
        the tokens' lifetimes. A token is bound to your public URL, so if that changes, every app signs in anew. A code
        that is used twice, or a refresh token that comes back after its time, ends all tokens of that sign-in.

        FlowState knows the sign-ins of claude.ai, Claude Code, ChatGPT, Codex, Cursor, VS Code, OpenCode, Zed, Copilot
        CLI and Cline, and takes any app that registers itself and receives its sign-in on its own device. The tests
        replay these apps' published requests, but no real app has signed in there. For another app, the page that
        refuses it names the host to add to the [setting](settings.md) `redirect_hosts` or `metadata_hosts`. Adding
        `vscode.dev` to `redirect_hosts` lets a sign-in go on to a web editor that need not be yours.

        A remote or OAuth token that arrives from another computer over plain HTTP is refused, and each brief then warns
        that it may have been read. Revoke it, or run `remote keep-token`. If strangers' guesses at the passphrase lock
        a new browser of yours out, pair it with `flowstate phone pair`.
    """

    def add_arguments(self, parser: CommandParser) -> None:
        subcommands = Subcommands(parser, default="status")
        subcommands.add("status", self.status, "Say what can be reached from the internet.")
        subcommands.add("passphrase", self.passphrase, "Set the passphrase with which you let an app sign in.")
        self.add_credential_arguments(subcommands.add("add-client", self.add, "Make a token for an app without OAuth."))
        subcommands.add("clients", self.list_credentials, "List the tokens, and the apps that have signed in.")
        rename = subcommands.add("rename", self.rename, "Give an app another name. Its token goes on working.")
        rename.add_argument("old", metavar="OLD", help="its id or name")
        rename.add_argument("new", metavar="NEW")
        self.add_revoke_arguments(subcommands.add("revoke", self.revoke, "Shut an app out at once."), "--client")
        about = "Show or set whether remote tokens work over plain HTTP from other computers."
        subcommands.add("lan-tokens", self.lan_tokens, about).add_argument("setting", nargs="?", choices=["on", "off"])
        keep = subcommands.add("keep-token", self.keep_token, "Keep a token that has crossed a network unencrypted.")
        keep.add_argument("id_or_name", nargs="?", metavar="ID", help="its id or name. Default: all such tokens")
        keep.add_argument("--client", metavar="ID", help="the same, as a flag")

    def status(self, **flags: Any) -> None:
        service = control.known_status()
        if service.get("public"):
            self.say(f"{service['public_url']}/mcp is served on {service['public']}, for your tunnel.")
        else:
            self.say("The public listener is off. `flowstate serve --public-url URL` starts it.")
        if enrolment := state.in_use():
            self.say(f"{enrolment.url}/mcp is served through the relay. See `flowstate relay status`.")
        self.say("The passphrase is set." if passphrase.is_set() else "No passphrase is set, so no app can sign in.")
        self.say(f"Apps and tokens in force: {self.credentials().filter(revoked_at=None).count()}.")
        for token in keys.exposed():
            self.say(
                f"#{token.pk} {token.name} has crossed a network unencrypted. Revoke it, or run `remote keep-token`."
            )

    def passphrase(self, **flags: Any) -> None:
        command_line.owner(self.name)
        was_set = passphrase.is_set()
        try:
            passphrase.change(getpass("New passphrase: "), getpass("The same passphrase: "))
        except (EOFError, UnicodeError) as error:
            raise Refusal("bad_request", "No passphrase was read. Nothing was changed.", "Run it again.") from error
        if was_set:
            self.say("The passphrase is changed. Apps stay signed in, and browsers have to give the new one.")
        else:
            self.say("The passphrase is set. You will be asked for it when an app signs in.")

    def rename(self, *, old: str, new: str, **flags: Any) -> None:
        credential = keys.find(old, self.credentials())
        sign_ins.rename(credential, new, actor=command_line.actor(self.name))
        self.say(f"#{credential.pk} is now {credential.name}. Its token works as before.")

    def lan_tokens(self, *, setting: str | None, **flags: Any) -> None:
        is_on = switches.turn(access.LAN_TOKENS, setting, command=self.name)
        self.say(f"Over plain HTTP from other computers, remote tokens are {'taken' if is_on else 'refused'}.")

    def keep_token(self, *, id_or_name: str | None, client: str | None, **flags: Any) -> None:
        command_line.owner(self.name)
        named = client or id_or_name
        exposed = [keys.find(named, keys.exposed())] if named else list(keys.exposed())
        if exposed:
            console.confirm(f"Keep {', '.join(token.name for token in exposed)}, although somebody may have read it?")
            keys.exposed().filter(pk__in=[token.pk for token in exposed]).update(exposed_at=None)
        self.say("The warning is cleared." if exposed else "No token has crossed a network unencrypted.")
