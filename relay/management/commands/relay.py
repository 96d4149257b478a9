import json
import os
from dataclasses import asdict
from typing import Any

from django.core.management.base import CommandParser

from flowstate_site.lib import console, launch, options, terminal
from flowstate_site.lib.refusal import Refusal
from flowstate_site.lib.system import launching, outcomes
from flowstate_site.lib.system.outcomes import Outcome, Verb
from identity import access, command_line, passphrase
from relay import addresses, packages
from relay.device import at_login, enrolling, renewal, state, supervisor, transparency
from relay.device.transparency import Findings
from relay.device.tunnel import CONNECT_SECONDS, State
from relay.status import RelayStatus
from review.management import base

ACTIONS = {
    "status": "the address, the tunnel, the certificate and the last look at the logs",
    "enroll": "join a relay, get a certificate and connect",
    "run": "stay in the foreground, and start the service again whenever it ends",
    "renew": "get a new certificate if one is due",
    "enable": "connect again",
    "disable": "disconnect, and keep the keys",
    "forget": "delete the keys, the certificate and the device's token",
    "ct-check": "look in the certificate logs now",
    "ct-ack": "acknowledge a certificate that is not yours",
    "chat-approvals": "whether an AI that comes through the relay may pass on your decisions",
}
FLAGS = {
    "enroll": ("relay", "code", "staging"),
    "enable": ("at_login",),
    "renew": ("force", "production"),
    "ct-ack": ("which",),
    "status": ("json",),
    "chat-approvals": ("words",),
}
FOREIGN_STATUS = 2
WHAT_TO_DO = (
    "Whoever has it can pose as this FlowState. Unless you know why it was issued: run `flowstate relay forget`, set "
    "a new passphrase, and revoke the apps that came this way (`flowstate remote clients`)."
)


class Command(base.Command):
    help = "Reach this FlowState from anywhere, through a relay that cannot read the traffic."

    def add_arguments(self, parser: CommandParser) -> None:
        add, about = parser.add_argument, "; ".join(f"{name}: {what}" for name, what in ACTIONS.items())
        add("action", nargs="?", choices=ACTIONS, default="status", metavar="ACTION", help=about)
        add("words", nargs="*", metavar="on|off", help="for chat-approvals")
        add("--relay", metavar="DOMAIN", help="for enroll: the relay's domain")
        add("--code", default="", help="for enroll: from its operator")
        add("--staging", action="store_true", help="for enroll: take certificates from Let's Encrypt's test service")
        add("--at-login", action="store_true", help="for enable: start it with the computer")
        add("--force", action="store_true", help="for renew: even if it is not due")
        add("--production", action="store_true", help="for renew: leave the test service for the real one")
        add("--id", dest="which", default="", metavar="ID", help="for ct-ack")
        add("--json", action="store_true", help="for status: print one JSON object")

    def handle(self, *args: Any, action: str, **flags: Any) -> None:
        if any(flags[name] for other, names in FLAGS.items() if other != action for name in names):
            raise Refusal("bad_request", f"`relay {action}` does not take that.", "`flowstate relay --help` explains.")
        getattr(self, action.replace("-", "_"))(**flags)

    def enroll(self, *, relay: str | None, code: str, staging: bool, **flags: Any) -> None:
        if not (code and (domain := relay or options.RELAY_DOMAIN.get())):
            raise Refusal("bad_request", "It needs --relay DOMAIN and --code CODE.", "The relay's operator has both.")
        packages.check("relay enroll")
        enrolment = enrolling.enrol(addresses.of_relay(domain), code, staging=staging)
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
        steps = ["Set a passphrase for letting apps in: `flowstate remote passphrase`."] * (not passphrase.is_set())
        steps += [
            "Pair your phone: `flowstate phone pair`.",
            "Start with the computer: `flowstate relay enable --at-login`.",
        ]
        self.stdout.write("\nNext:\n" + "\n".join(f"  {step}" for step in steps))

    def enable(self, **flags: Any) -> None:
        enrolling.switch(is_on=True)
        self.connect()
        if flags["at_login"]:
            self.tell_of(at_login.switch_on(launching.find(None)))

    def connect(self) -> None:
        supervisor.wait_for(lambda live: live.get("state") not in (State.REFUSED, State.RETRYING), 1)
        launch.running_service()
        supervisor.wait_for(lambda live: live.get("state", State.CONNECTING) != State.CONNECTING, 2 * CONNECT_SECONDS)
        self.show(now := RelayStatus.now())
        if now.tunnel == State.REFUSED:
            raise SystemExit(1)

    def disable(self, **flags: Any) -> None:
        enrolling.switch(is_on=False)
        self.disconnect("The relay is off. Its keys are kept, and `flowstate relay enable` connects again.")

    def forget(self, **flags: Any) -> None:
        if state.stamp() is None:
            raise state.not_enrolled()
        if console.is_real():
            console.confirm("The address is then lost for good, and coming back takes a new code. Forget it?")
        handle = found.handle if (found := state.find()) else "this device"
        enrolling.forget(actor=command_line.actor("relay"))
        self.disconnect(
            f"Forgotten, with the phones paired there. The operator can free its place by revoking {handle}."
        )

    def disconnect(self, said: str) -> None:
        supervisor.wait_for(lambda live: not live, CONNECT_SECONDS)
        self.say(said)
        self.tell_of(at_login.switch_off())

    def run(self, **flags: Any) -> None:
        if not state.load().is_on:
            raise Refusal("relay_unavailable", "The relay is switched off.", "Run `flowstate relay enable`.")
        self.say(
            f"Keeping {state.load().url}/mcp up. Ctrl+C leaves it to the service; `flowstate relay disable` ends it."
        )
        why = supervisor.run(self.say)
        # With status 0 either way, or the system's scheduler would start it again and again.
        self.say(f"The tunnel is down: {why}." if why else "The relay has been switched off.")

    def renew(self, *, force: bool, production: bool, **flags: Any) -> None:
        if state.load().staging and production:
            enrolling.leave_staging()
            force = True
        said = "Renewed." if renewal.renew(force=force) else "It is not due, and --force renews it all the same."
        self.say(f"{said} The certificate is {RelayStatus.now().certificate_in_words}.")

    def status(self, **flags: Any) -> None:
        now = RelayStatus.now() if state.stamp() else None
        if flags["json"]:
            self.stdout.write(json.dumps({"enrolled": bool(now), **(_as_data(now) if now else {})}))
        elif now:
            self.show(now)
        else:
            self.say(str(state.not_enrolled()))
        if now and now.logs.open_alerts:
            raise SystemExit(FOREIGN_STATUS)

    def show(self, now: RelayStatus) -> None:
        for name, words in {**now.facts(), "Chat approvals": "on" if access.RELAY_CHAT.is_on() else "off"}.items():
            self.say(f"{name + ':':<18}{words}")
        self.warn_of(now.logs)

    def ct_check(self, **flags: Any) -> None:
        self.say(f"The certificate logs are {(found := transparency.check())}.")
        self.warn_of(found)
        if found.verdict != transparency.CLEAN:
            raise SystemExit(FOREIGN_STATUS if found.open_alerts else 1)

    def warn_of(self, found: Findings) -> None:
        if found.open_alerts:
            rows = [(each.id, each.issuer, ", ".join(each.names), each.not_before) for each in found.open_alerts]
            self.stdout.write(f"\n{terminal.table(['Id', 'Issuer', 'Names', 'Since'], rows)}\n\n{WHAT_TO_DO}")
            self.say("`flowstate relay ct-ack --id ID` ends the warning.")

    def ct_ack(self, *, which: str, **flags: Any) -> None:
        actor, alert = command_line.owner("relay"), transparency.find_alert(which)
        console.confirm(terminal.escape(f"{alert.issuer} has given somebody else this certificate. End the warning?"))
        transparency.acknowledge(alert, actor=actor)
        self.say("Acknowledged.")

    def chat_approvals(self, *, words: list[str], **flags: Any) -> None:
        is_on = self.turn(access.RELAY_CHAT, words, "relay chat-approvals")
        fate = "on: an AI there may decide by quoting you" if is_on else "off: you decide on your phone, or here"
        self.say(f"Chat approvals through the relay are {fate}.")

    def tell_of(self, outcome: Outcome | None) -> None:
        if outcome:
            self.stdout.write("\n".join(outcomes.describe(outcome, as_plan=False)))
            if outcome.verb is Verb.FAILED:
                raise SystemExit(1)


def _as_data(now: RelayStatus) -> dict[str, object]:
    enrolment, logs = now.enrolment, now.logs
    return {
        "enabled": enrolment.is_on,
        "handle": enrolment.handle,
        "hostname": enrolment.hostname,
        "url": f"{enrolment.url}/mcp",
        "tunnel": now.tunnel,
        "tunnel_error": now.why or None,
        "certificate_expires": now.expires and now.expires.isoformat(),
        "certificate_error": now.renewal_error or None,
        "ct": logs.verdict,
        "ct_checked_at": logs.checked_at or None,
        "ct_error": logs.error or None,
        "ct_alerts": [asdict(alert) for alert in logs.alerts],
        "chat_approvals": access.RELAY_CHAT.is_on(),
    }
