"""Which projects a bulk job has closed. Every write asks, so the query is prepared."""

from flowstate_site.lib.db.prepared import Query, prepared
from memory.models import BulkJob


def load() -> set[int]:
    return {project for (project,) in _closed()}


@prepared
def _closed() -> Query:
    return BulkJob.objects.values_list("project")
