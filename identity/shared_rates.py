"""How often one caller may ask, counted in the database so that all of its servers count together."""

import math
from datetime import timedelta

from django.db import connection
from django.utils import timezone

from flowstate_site.lib.rates import SECONDS
from identity import passphrase
from identity.models import RateCount

PERIOD = timedelta(seconds=SECONDS)

# One statement, so that no two requests read the same count. Django has no upsert that can add.
_COUNT = f"""INSERT INTO {RateCount._meta.db_table} AS own (caller, since, count) VALUES (%(caller)s, %(now)s, 1)
    ON CONFLICT (caller) DO UPDATE SET
        count = CASE WHEN own.since > %(oldest)s THEN own.count + 1 ELSE 1 END,
        since = CASE WHEN own.since > %(oldest)s THEN own.since ELSE %(now)s END
    RETURNING count"""


def wait(caller: str, most: int) -> int:
    """Return the seconds until the caller may ask again, or 0."""
    spent = RateCount.objects.filter(caller=caller, count__gte=most).first()
    return max(0, math.ceil((spent.since + PERIOD - timezone.now()).total_seconds())) if spent else 0


def count_request(caller: str, most: int) -> int:
    """Count this request. Return the seconds to wait if it is one too many, or 0."""
    now = timezone.now()
    with connection.cursor() as cursor:
        cursor.execute(_COUNT, {"caller": caller, "now": now, "oldest": now - PERIOD})
        return max(1, wait(caller, most)) if cursor.fetchone()[0] > most else 0


def prune() -> int:
    """Delete old counts. The passphrase's period applies, since its guesses are counted here too, for longer."""
    return RateCount.objects.filter(since__lt=timezone.now() - passphrase.PERIOD).delete()[0]
