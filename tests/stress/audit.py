"""Prints each way in which the database disagrees with itself. Run in the home that was stressed."""

from django.db import transaction

from flowstate_site.lib import django_setup


def main():
    django_setup.set_up_django()
    from memory.db import database
    from memory.recall import index
    from tests.support.tables import broken_keys, journaled, replayed, sql

    if damage := database.find_damage() or broken_keys():
        print(f"The database is damaged: {damage}")
    if replayed() != journaled():
        print("The journal does not replay to the tables.")
    with transaction.atomic():
        sql("INSERT INTO memory_search (memory_search) VALUES ('integrity-check')")
        entries = sql("SELECT rowid, * FROM memory_search ORDER BY rowid")
        index.rebuild()
        if entries != sql("SELECT rowid, * FROM memory_search ORDER BY rowid"):
            print("The search index differs from one that is made anew.")
        transaction.set_rollback(True)


if __name__ == "__main__":
    main()
