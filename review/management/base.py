"""What the commands that show review items share."""

from flowstate_site.lib import progress
from memory.management import base
from memory.management.base import number as number
from memory.text.limits import one_line
from review import descriptions, kinds
from review.imports import batches
from review.models import Item


class Command(base.Command):
    def list_items(self, items: list[Item]) -> None:
        rows = [
            (item.pk, one_line(item.project.name, 24), item.kind, one_line(str(item.author), 20), short_title(item))
            for item in items
        ]
        self.print_table(["Id", "Project", "Kind", "From", "What"], rows)


def short_title(item: Item) -> str:
    title = one_line(descriptions.title(item), kinds.base.TITLE)
    return f"{title} (asked {item.repeats + 1} times)" if item.repeats else title


def finish_import(item: Item, name: str) -> None:
    total = batches.estimate_remaining(item)
    with progress.bar(name, total) as bar:
        batches.finish(item, lambda left: bar.update(total - left - bar.n))
