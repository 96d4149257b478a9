"""What set-up tells the user to do once it has connected their apps."""

from flowstate_site.lib import home
from flowstate_site.lib.options import UPDATE_CHECK
from flowstate_site.lib.system.outcomes import Outcome, Verb
from flowstate_site.setup import chats_offer, connections, meaning_offer, on_path, plan
from flowstate_site.setup.clients import Client


def after(steps: plan.Connect, outcomes: list[Outcome], *, server_changed: bool) -> list[str]:
    changed = {outcome.subject for outcome in outcomes if outcome.verb.changes}
    apps = [app for app in steps.apps if server_changed or changed & {app.title, connections.hook_subject(app)}]
    lines = []
    if Verb.CREATED in (outcome.verb for outcome in outcomes) and UPDATE_CHECK.get():
        lines.append("FlowState looks for a newer release once a day. `flowstate update check off` stops that.")
    if not steps.member:
        if steps.with_meaning is None and meaning_offer.is_open():
            lines.append(meaning_offer.mention())
        lines.append(chats_offer.mention(apps))
    # What the user has to do comes last, where they will see it.
    if apps:
        lines += _in_the_apps(steps, apps, changed, server_changed)
    if not steps.apps and not steps.extra_config_files:
        lines.append("No app was connected. Name one with --clients, or its file with --config.")
    if any("`flowstate " in line for line in lines):
        lines.append(on_path.mention())
    return list(filter(None, lines))


def _in_the_apps(steps: plan.Connect, apps: list[Client], changed: set[str], server_changed: bool) -> list[str]:
    lines = [f"Quit and reopen {', '.join(app.title for app in apps)}."]
    if server_changed:
        lines.append("Until it is reopened, an app goes on using the former memory.")
    lines += [app.afterwards for app in apps]
    if not steps.hooks:
        return lines
    lines += [app.hooks.afterwards for app in apps if app.hooks and connections.hook_subject(app) in changed]
    if steps.member:
        return [*lines, "The brief arrives in each repository that is tied to a project there, or is named like one."]
    tying = "Then run `flowstate projects create NAME .` in each repository"
    return [*lines, home.in_this_profile(f"{tying}, or `flowstate projects bind NAME` if its project exists.")]
