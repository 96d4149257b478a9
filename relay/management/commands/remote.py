from getpass import getpass
from typing import Any

from django.core.management.base import CommandParser

from flowstate_site.lib import console, control
from flowstate_site.lib.refusal import Refusal
from identity import access, command_line, keys, passphrase
from identity.actor import IdentifiedBy
from relay.device import state
from review import sign_ins
from review.management.sign_ins import Command as SignInsCommand

ACTIONS = {
    "status": 0,
    "passphrase": 0,
    "add-client": 0,
    "clients": 0,
    "rename": 2,
    "revoke": 1,
    "lan-tokens": 1,
    "keep-token": 1,
}
"""With the most words that may follow each."""


class Command(SignInsCommand):
    help = "Who may come from the internet: your passphrase, the apps that have signed in, and tokens for others."
    name, kind, also = "remote", IdentifiedBy.REMOTE_TOKEN, (IdentifiedBy.OAUTH_CLIENT,)

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("action", nargs="?", choices=ACTIONS, default="status")
        parser.add_argument("words", nargs="*", metavar="WORD", help="OLD NEW for rename, on or off for lan-tokens")
        parser.add_argument("--client", dest="which", default="", metavar="ID", help="for revoke and keep-token")
        super().add_arguments(parser)

    def handle(self, *args: Any, action: str, **flags: Any) -> None:
        if len(flags["words"]) > ACTIONS[action] or (action == "rename" and len(flags["words"]) < 2):
            raise Refusal(
                "bad_request", f"`remote {action}` does not take that.", "`flowstate remote --help` explains."
            )
        getattr(self, {"add-client": "add", "clients": "show"}.get(action, action.replace("-", "_")))(**flags)

    def status(self, **flags: Any) -> None:
        service = control.known_status()
        if service.get("public"):
            self.say(f"{service['public_url']}/mcp is served on {service['public']}, for your tunnel.")
        else:
            self.say("The public listener is off. `flowstate serve --public-url URL` starts it.")
        if enrolment := state.in_use():
            self.say(f"{enrolment.url}/mcp is served through the relay. See `flowstate relay status`.")
        self.say("The passphrase is set." if passphrase.is_set() else "No passphrase is set, so no app can sign in.")
        self.say(f"Apps and tokens in force: {self.ours().filter(revoked_at=None).count()}.")
        for each in keys.exposed():
            self.say(
                f"#{each.pk} {each.name} has crossed a network unencrypted. Revoke it, or run `remote keep-token`."
            )

    def passphrase(self, **flags: Any) -> None:
        command_line.owner(self.name)
        try:
            passphrase.change(getpass("New passphrase: "), getpass("The same passphrase: "))
        except (EOFError, UnicodeError) as error:
            raise Refusal("bad_request", "No passphrase was read. Nothing was changed.", "Run it again.") from error
        self.say("It is set. Apps that have signed in stay so, and the tunnel page asks for it anew.")

    def rename(self, *, words: list[str], **flags: Any) -> None:
        credential = keys.find(words[0], self.ours())
        sign_ins.rename(credential, words[1], actor=command_line.actor(self.name))
        self.say(f"#{credential.pk} is now {credential.name}. Its token works as before.")

    def lan_tokens(self, *, words: list[str], **flags: Any) -> None:
        fate = "taken" if self.turn(access.LAN_TOKENS, words, "remote lan-tokens") else "refused"
        self.say(f"Over plain HTTP from other computers, remote tokens are {fate}.")

    def keep_token(self, *, words: list[str], which: str, **flags: Any) -> None:
        command_line.owner(self.name)
        named = which or "".join(words)
        exposed = [keys.find(named, keys.exposed())] if named else list(keys.exposed())
        if exposed:
            console.confirm(f"Keep {', '.join(each.name for each in exposed)}, although somebody may have read it?")
            keys.exposed().filter(pk__in=[each.pk for each in exposed]).update(exposed_at=None)
        self.say("The warning is cleared." if exposed else "No token has crossed a network unencrypted.")
