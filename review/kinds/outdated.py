"""A question of clean-up: stop bringing this record unasked, since it seems out of date?"""

from flowstate_site.lib.refusal import Refusal
from identity.actor import Actor
from memory.journal import OpenChange
from memory.models import snapshots
from memory.recall.muted import Muted
from memory.text.limits import one_line
from memory.work import mutes, outdated
from review import policy
from review.kinds import cleanup
from review.kinds.base import Choice, Outcome, register
from review.models import Item, ItemKind


def request(finding: outdated.Finding) -> Item:
    record = finding.record
    return Item(
        project=record.project,
        kind=ItemKind.OUTDATED,
        about=record,
        payload={"sign": finding.sign, "reason": finding.reason, "was": cleanup.state(record)},
        fold=f"cleanup:outdated:{record.pk}",
        basis=snapshots.digest(cleanup.state(record)),
        group=cleanup.todays_group(),
    )


def still_holds(item: Item) -> bool:
    """Return whether the record still has the sign of age that the question names."""
    assert item.about
    return item.payload["sign"] in outdated.signs_of_age(item.about, Muted.in_project(item.project_id))


@register(ItemKind.OUTDATED, "outdated record", routes=policy.ANY.difference(policy.WITHOUT_PROOF), icon="cleanup")
class Outdated(cleanup.Cleanup):
    def title(self, item: Item) -> str:
        assert item.about
        named = f'{item.about.reference} "{one_line(item.about.summary, 50)}"'
        return f"Stop bringing {named} unasked? {item.payload['reason']}"

    def touches_the_owners(self, item: Item) -> bool:
        return True

    def effect(self, item: Item) -> str:
        where = "in all projects" if item.project.is_everywhere else "here"
        return f"Marks it as not useful {where}: no brief or hook brings it, and search still finds it."

    def check(self, item: Item, actor: Actor) -> None:
        super().check(item, actor)
        if not still_holds(item):
            raise Refusal("changed_since_request", "The reason for this suggestion no longer holds.", "Reject it.")

    def apply(self, change: OpenChange, item: Item, choice: Choice, actor: Actor) -> Outcome:
        record = item.about
        assert record
        mutes.write(change, record, record.project)
        return Outcome(f"{record.reference.capitalize()} no longer comes unasked.", record)
