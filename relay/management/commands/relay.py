import json
import os
from dataclasses import asdict
from typing import Any

from django.core.management.base import CommandParser

from flowstate_site.lib import console, launch, options, terminal
from flowstate_site.lib.help_groups import Group
from flowstate_site.lib.refusal import Refusal
from flowstate_site.lib.subcommands import Subcommands
from flowstate_site.lib.system import launching, outcomes
from flowstate_site.lib.system.outcomes import Outcome, Verb
from identity import access, command_line, passphrase
from identity.management import switches
from memory.management import base
from relay import packages
from relay.device import at_login, enrolling, renewal, state, supervisor, transparency
from relay.device.status import RelayStatus
from relay.device.transparency import Findings
from relay.device.tunnel import CONNECT_SECONDS, State
from relay.transport import addresses

FOREIGN_CERTIFICATE_STATUS = 2
WHAT_TO_DO = (
    "Whoever has it can pose as this FlowState. Unless you know why it was issued: run `flowstate relay forget`, set "
    "a new passphrase, and revoke the apps that came this way (`flowstate remote clients`)."
)


class Command(base.Command):
    help = "Reach your memory from anywhere, through a relay. The relay cannot read the traffic."
    group = Group.REMOTE
    notes = """
        FlowState dials the relay directly, and not through an HTTP proxy. The relay learns its version and its name.
        Answers to other computers show the first part of your relay address as asterisks. An enrolment belongs to the
        database that `enroll` or `enable` was run with, and is in no backup. One that FlowState 2.4 has left stays off
        until `relay enable`.

        The certificate logs are searched through Cert Spotter, and through crt.sh if that fails. The result is `clean`,
        `foreign` if a certificate is not yours, `pending` while your own new one is not listed yet, or `unknown`
        without a usable answer. `status` and `ct-check` exit with 2 for `foreign`, and `ct-check` with 1 for the last
        two.

        In `status --json`, `ct` is that result, and `tunnel` is `off`, `stopped`, `connecting`, `connected`, `retrying`
        or `refused`.
    """

    def add_arguments(self, parser: CommandParser) -> None:
        subcommands = Subcommands(parser, default="status")
        status = subcommands.add(
            "status", self.status, "Show the address, and whether the connection and the certificate are in order."
        )
        status.add_argument("--json", action="store_true", help="print one JSON object")
        enroll = subcommands.add("enroll", self.enroll, "Join a relay, get a certificate and connect.")
        enroll.add_argument("--relay", metavar="DOMAIN", help="the relay's domain")
        enroll.add_argument("--code", default="", help="from the relay's operator")
        enroll.add_argument(
            "--staging", action="store_true", help="take certificates from Let's Encrypt's test service"
        )
        subcommands.add("run", self.run, "Stay in the foreground, and start the service again whenever it ends.")
        renew = subcommands.add("renew", self.renew, "Get a new certificate if one is due.")
        renew.add_argument("--force", action="store_true", help="even if it is not due")
        renew.add_argument("--production", action="store_true", help="leave the test service for the real one")
        enable = subcommands.add("enable", self.enable, "Connect to the relay again.")
        enable.add_argument("--at-login", action="store_true", help="also connect whenever you log in to this computer")
        subcommands.add("disable", self.disable, "Disconnect, and keep the keys.")
        subcommands.add(
            "forget", self.forget, "Give up the address for good, with its keys and the phones paired there."
        )
        subcommands.add("ct-check", self.ct_check, "Search the public logs now for a certificate that is not yours.")
        acknowledge = subcommands.add("ct-ack", self.ct_ack, "End the warning about a certificate that is not yours.")
        acknowledge.add_argument("--id", dest="alert_id", default="", metavar="ID", help="as `relay status` shows it")
        about = "Show or set whether an AI that comes through the relay may pass on your decisions."
        chat_approvals = subcommands.add("chat-approvals", self.chat_approvals, about)
        chat_approvals.add_argument("setting", nargs="?", choices=["on", "off"])

    def enroll(self, *, relay: str | None, code: str, staging: bool, **flags: Any) -> None:
        domain = relay or options.RELAY_DOMAIN.get()
        if not (code and domain):
            raise Refusal("bad_request", "It needs --relay DOMAIN and --code CODE.", "The relay's operator has both.")
        packages.check("relay enroll")
        enrolment = enrolling.enrol(addresses.parse_relay(domain), code, staging=staging)
        if os.environ.get(options.RELAY_DIR.variable):  # An app's service has none of this environment.
            options.RELAY_DIR.save(str(state.folder()))
        self.say(f"Enrolled as {enrolment.hostname}. Getting its certificate, which takes up to a few minutes.")
        try:
            renewal.renew(force=False)
        except Refusal as refusal:
            launch.running_service()
            next_step = "You stay enrolled, and FlowState tries again by itself. `flowstate relay renew` tries now."
            raise Refusal(refusal.code, refusal.message, next_step) from refusal
        self.connect()
        self.stdout.write("\nNext:")
        if not passphrase.is_set():
            self.say("  Set a passphrase for letting apps in: `flowstate remote passphrase`.")
        self.say("  Pair your phone: `flowstate phone pair`.")
        self.say("  Start with the computer: `flowstate relay enable --at-login`.")

    def enable(self, **flags: Any) -> None:
        enrolling.switch(is_on=True)
        self.connect()
        if flags["at_login"]:
            self.report_outcome(at_login.switch_on(launching.find(None)))

    def connect(self) -> None:
        supervisor.wait_for(lambda live: live.get("state") not in (State.REFUSED, State.RETRYING), 1)
        launch.running_service()
        supervisor.wait_for(lambda live: live.get("state", State.CONNECTING) != State.CONNECTING, 2 * CONNECT_SECONDS)
        now = RelayStatus.now()
        self.show(now)
        if now.tunnel == State.REFUSED:
            raise SystemExit(1)

    def disable(self, **flags: Any) -> None:
        enrolling.switch(is_on=False)
        self.disconnect("The relay is off. Its keys are kept, and `flowstate relay enable` connects again.")

    def forget(self, **flags: Any) -> None:
        if state.stamp() is None:
            raise state.not_enrolled()
        if console.is_interactive():
            console.confirm("The address is then lost for good, and coming back takes a new code. Forget it?")
        enrolment = state.find()
        handle = enrolment.handle if enrolment else "this device"
        enrolling.forget(actor=command_line.actor("relay"))
        self.disconnect(
            f"Forgotten, with the phones paired there. The operator can free its place by revoking {handle}."
        )

    def disconnect(self, message: str) -> None:
        supervisor.wait_for(lambda live: not live, CONNECT_SECONDS)
        self.say(message)
        self.report_outcome(at_login.switch_off())

    def run(self, **flags: Any) -> None:
        if not state.load().is_on:
            raise Refusal("relay_unavailable", "The relay is switched off.", "Run `flowstate relay enable`.")
        self.say(
            f"Keeping {state.load().url}/mcp up. Ctrl+C leaves it to the service; `flowstate relay disable` ends it."
        )
        why = supervisor.run(self.say)
        # Exit with status 0 either way, or the system's scheduler would start the command again and again.
        self.say(f"The tunnel is down: {why}." if why else "The relay has been switched off.")

    def renew(self, *, force: bool, production: bool, **flags: Any) -> None:
        if state.load().staging and production:
            enrolling.leave_staging()
            force = True
        message = "Renewed." if renewal.renew(force=force) else "It is not due, and --force renews it all the same."
        self.say(f"{message} The certificate is {RelayStatus.now().certificate_in_words}.")

    def status(self, **flags: Any) -> None:
        now = RelayStatus.now() if state.stamp() else None
        if flags["json"]:
            self.stdout.write(json.dumps({"enrolled": bool(now), **(_as_json(now) if now else {})}))
        elif now:
            self.show(now)
        else:
            self.say(str(state.not_enrolled()))
        if now and now.logs.open_alerts:
            raise SystemExit(FOREIGN_CERTIFICATE_STATUS)

    def show(self, now: RelayStatus) -> None:
        for name, words in {**now.facts(), "Chat approvals": "on" if access.RELAY_CHAT.is_on() else "off"}.items():
            self.say(f"{name + ':':<18}{words}")
        self.show_alerts(now.logs)

    def ct_check(self, **flags: Any) -> None:
        found = transparency.check()
        self.say(f"The certificate logs are {found}.")
        self.show_alerts(found)
        if found.verdict != transparency.CLEAN:
            raise SystemExit(FOREIGN_CERTIFICATE_STATUS if found.open_alerts else 1)

    def show_alerts(self, found: Findings) -> None:
        if found.open_alerts:
            rows = [(alert.id, alert.issuer, ", ".join(alert.names), alert.not_before) for alert in found.open_alerts]
            self.stdout.write(f"\n{terminal.table(['Id', 'Issuer', 'Names', 'Since'], rows)}\n\n{WHAT_TO_DO}")
            self.say("`flowstate relay ct-ack --id ID` ends the warning.")

    def ct_ack(self, *, alert_id: str, **flags: Any) -> None:
        actor = command_line.owner("relay")
        alert = transparency.find_alert(alert_id)
        console.confirm(terminal.escape(f"{alert.issuer} has given somebody else this certificate. End the warning?"))
        transparency.acknowledge(alert, actor=actor)
        self.say("Acknowledged.")

    def chat_approvals(self, *, setting: str | None, **flags: Any) -> None:
        is_on = switches.turn(access.RELAY_CHAT, setting, command="relay")
        effect = "on: an AI there may decide by quoting you" if is_on else "off: you decide on your phone, or here"
        self.say(f"Chat approvals through the relay are {effect}.")

    def report_outcome(self, outcome: Outcome | None) -> None:
        if outcome:
            self.stdout.write("\n".join(outcomes.describe(outcome, as_plan=False)))
            if outcome.verb is Verb.FAILED:
                raise SystemExit(1)


def _as_json(now: RelayStatus) -> dict[str, object]:
    enrolment = now.enrolment
    logs = now.logs
    return {
        "enabled": enrolment.is_on,
        "handle": enrolment.handle,
        "hostname": enrolment.hostname,
        "url": f"{enrolment.url}/mcp",
        "tunnel": now.tunnel,
        "tunnel_error": now.why or None,
        "certificate_expires": now.expires.isoformat() if now.expires else None,
        "certificate_error": now.renewal_error or None,
        "ct": logs.verdict,
        "ct_checked_at": logs.checked_at or None,
        "ct_error": logs.error or None,
        "ct_alerts": [asdict(alert) for alert in logs.alerts],
        "chat_approvals": access.RELAY_CHAT.is_on(),
    }
