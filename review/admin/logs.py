"""The journal, the logs and the bookkeeping. All are read-only."""

import json

from django.contrib import admin

from identity.models import (
    AccessSetting,
    Activity,
    Author,
    Credential,
    CredentialName,
    PairingCode,
    PassphraseMiss,
    Pause,
    Phone,
    RateCount,
    SharedValue,
    SignInLink,
)
from memory.models import (
    BulkJob,
    CapturedCommit,
    Change,
    Counter,
    Delivery,
    Format,
    FormerFile,
    Leftover,
    LogPosition,
    NamedFile,
    RecentWrite,
    Revision,
    RowChange,
    Session,
    Showing,
    StoppedCall,
    Unsettled,
    Vector,
    Word,
)
from memory.models.snapshots import Snapshot
from review.admin.base import NEVER_SHOWN, ReadOnlyAdmin, site
from review.models import Dialog, ImportEntry, Tap


@admin.register(Change, site=site)
class ChangeAdmin(ReadOnlyAdmin):
    list_display = ["id", "happened_at", "author", "event", "reference", "tool"]
    list_filter = ["event", "author"]
    list_select_related = ["author"]
    search_fields = ["=code", "tool", "record_type"]
    # The project is shown by its number, since it may be a deleted one.
    fields = [
        "code",
        "event",
        "reference",
        "project_id",
        "author",
        "tool",
        "session",
        "undoes",
        "happened_at",
        "recorded_at",
    ]


@admin.register(RowChange, site=site)
class RowChangeAdmin(ReadOnlyAdmin):
    list_display = ["id", "reference", "change"]
    list_filter = [("before", admin.EmptyFieldListFilter), ("after", admin.EmptyFieldListFilter)]
    search_fields = ["record_type", "=change__code"]
    fields = ["change", "reference", "project_id", "was", "became"]

    def was(self, entry: RowChange) -> str:
        return _without_hashes(entry.before)

    def became(self, entry: RowChange) -> str:
        return _without_hashes(entry.after)


@admin.register(Session, site=site)
class SessionAdmin(ReadOnlyAdmin):
    list_display = ["id", "author", "opened_at", "closed_at", "summary"]
    list_filter = ["ending", "housekeeping", "author"]
    search_fields = ["summary"]
    fields = ["project_id", "author", "opened_at", "closed_at", "ending", "summary", "housekeeping"]


@admin.register(Activity, site=site)
class ActivityAdmin(ReadOnlyAdmin):
    list_display = ["at", "author", "tool", "wrote", "error", "milliseconds", "records"]
    list_filter = ["wrote", "author"]
    search_fields = ["tool", "error", "records"]


@admin.register(Author, site=site)
class AuthorAdmin(ReadOnlyAdmin):
    list_display = ["app", "sign_in", "model", "machine", "identified_by"]
    list_filter = ["identified_by"]
    search_fields = ["app", "sign_in", "model", "machine"]


@admin.register(Revision, site=site)
class RevisionAdmin(ReadOnlyAdmin):
    list_display = ["__str__", "project_id", "is_merged"]
    list_filter = ["is_merged"]
    search_fields = ["branch", "commit"]
    fields = ["project_id", "branch", "commit", "tip", "is_merged"]


@admin.register(FormerFile, site=site)
class FormerFileAdmin(ReadOnlyAdmin):
    list_display = ["name", "now_at", "project_id"]
    fields = ["name", "now_at", "project_id"]
    search_fields = ["name", "now_at"]


@admin.register(Delivery, site=site)
class DeliveryAdmin(ReadOnlyAdmin):
    list_display = ["week", "app", "reason", "times", "project_id"]
    fields = ["week", "app", "reason", "times", "size", "last_at", "project_id"]
    search_fields = ["app"]


@admin.register(StoppedCall, site=site)
class StoppedCallAdmin(ReadOnlyAdmin):
    list_display = ["at", "app", "rule_id", "project_id"]
    fields = ["at", "week", "app", "rule_id", "pattern", "project_id"]
    search_fields = ["app"]


@admin.register(Showing, site=site)
class ShowingAdmin(ReadOnlyAdmin):
    list_display = ["week", "app", "reason", "times", "record_id"]
    fields = ["week", "app", "reason", "times", "last_at", "record_id", "file", "project_id"]
    search_fields = ["app", "file"]


@admin.register(NamedFile, site=site)
class NamedFileAdmin(ReadOnlyAdmin):
    list_display = ["path", "is_listed", "record_id", "project_id"]
    fields = ["path", "is_listed", "record_id", "project_id"]
    search_fields = ["path"]


@admin.register(Word, site=site)
class WordAdmin(ReadOnlyAdmin):
    list_display = ["__str__", "project_id"]
    fields = ["project_id"]
    search_fields = ["project__name"]


@admin.register(Vector, site=site)
class VectorAdmin(ReadOnlyAdmin):
    list_display = ["record_id", "project_id", "model"]
    fields = ["record_id", "project_id", "model"]
    search_fields = ["model"]


@admin.register(CapturedCommit, site=site)
class CapturedCommitAdmin(ReadOnlyAdmin):
    list_display = ["commit", "project_id", "captured_at"]
    fields = ["commit", "rewritten_as", "is_stored", "project_id", "captured_at"]
    search_fields = ["commit", "rewritten_as"]


@admin.register(ImportEntry, site=site)
class ImportEntryAdmin(ReadOnlyAdmin):
    list_display = ["id", "project_id", "is_left_out", "is_done"]
    list_filter = ["is_left_out", "is_done"]
    fields = ["project_id", "data", "correction", "is_link", "is_left_out", "is_done", "staged_at"]


site.register(Pause, ReadOnlyAdmin, list_display=["name", "paused_at"], search_fields=["name"])
site.register(Counter, ReadOnlyAdmin, list_display=["name", "last"])
site.register(Format, ReadOnlyAdmin, list_display=["oldest_reader"])
site.register(BulkJob, ReadOnlyAdmin, list_display=["project_id", "task", "noted_at"], is_list_only=True)
site.register(Leftover, ReadOnlyAdmin, list_display=["entry"])
site.register(Unsettled, ReadOnlyAdmin, list_display=["record_type", "record_id", "is_waiting"])
site.register(LogPosition, ReadOnlyAdmin, list_display=["log", "taken", "sent_up_to"])
site.register(SignInLink, ReadOnlyAdmin, list_display=["level", "expires_at"], is_list_only=True)
site.register(Credential, ReadOnlyAdmin, list_display=["name", "kind", "created_at", "revoked_at"], is_list_only=True)
site.register(CredentialName, ReadOnlyAdmin, list_display=["skeleton", "credential"], is_list_only=True)
site.register(AccessSetting, ReadOnlyAdmin, list_display=["key", "is_on"], is_list_only=True)
site.register(PassphraseMiss, ReadOnlyAdmin, list_display=["at"], is_list_only=True)
site.register(Phone, ReadOnlyAdmin, list_display=["name", "paired_at", "seen_at"], is_list_only=True)
site.register(PairingCode, ReadOnlyAdmin, list_display=["expires_at"], is_list_only=True)
site.register(SharedValue, ReadOnlyAdmin, list_display=["key"], is_list_only=True)
site.register(RateCount, ReadOnlyAdmin, list_display=["caller", "since", "count"], is_list_only=True)
site.register(RecentWrite, ReadOnlyAdmin, list_display=["saved", "expires_at"], is_list_only=True)
site.register(Dialog, ReadOnlyAdmin, list_display=["item_id", "issued_at"], is_list_only=True)
site.register(Tap, ReadOnlyAdmin, list_display=["item_id", "expires_at"], is_list_only=True)


def _without_hashes(payload: Snapshot | None) -> str:
    shown = {name: value for name, value in (payload or {}).items() if name not in NEVER_SHOWN}
    return json.dumps(shown, ensure_ascii=False, indent=1) if payload else "-"
