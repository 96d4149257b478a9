from django.urls import path, register_converter
from django.urls.converters import IntConverter

from review.pages import (
    app_list,
    board,
    bulk_undo,
    chats,
    files,
    history,
    import_entries,
    imports,
    inbox,
    learning,
    preferences,
    projects,
    record_page,
    records,
    reference,
    rules,
    sign_ins,
    todo_list,
    undoing,
    usage,
    who,
)


class Id(IntConverter):
    """A path converter for ids, which takes only those that fit any database's integer."""

    regex = "[0-9]{1,9}"


register_converter(Id, "id")

app_name = "review"
inbox_patterns = [
    path("", inbox.inbox, name="inbox"),
    path("inbox/<id:item_id>/", inbox.inbox, name="item"),
    path("inbox/<id:item_id>/decide/", inbox.decide, name="decide"),
    path("inbox/<id:item_id>/record/", inbox.decide_record, name="decide_record"),
    path("inbox/<id:item_id>/records/", import_entries.entries, name="import_entries"),
    path("inbox/group/", inbox.decide_group, name="decide_group"),
    path("inbox/arrivals/", inbox.arrivals, name="arrivals"),
    path("inbox/count/", inbox.count, name="count"),
    path("steps/undo/", undoing.last_step, name="undo_last"),
]
"""The inbox's addresses, which the tunnel page has too."""

urlpatterns = [
    *inbox_patterns,
    path("inbox/<id:item_id>/undo/", imports.undo, name="undo_import"),
    path("import/", imports.upload, name="import"),
    path("search/", records.search, name="search"),
    path("projects/", projects.project_list, name="projects"),
    path("projects/new/", projects.create, name="new_project"),
    path("projects/<id:project_id>/", projects.overview, name="project"),
    path("projects/<id:project_id>/board/", board.page, name="board"),
    path("projects/<id:project_id>/board/columns/", board.columns, name="board_columns"),
    path("todos/<id:todo_id>/change/", board.change, name="change_todo"),
    path("todos/<id:todo_id>/release/", board.release, name="release"),
    path("todos/<id:todo_id>/blockers/", board.blockers, name="blockers"),
    path("todos/<id:todo_id>/blockers/change/", board.change_blockers, name="change_blockers"),
    path("projects/<id:project_id>/brief/", projects.brief, name="brief"),
    path("projects/<id:project_id>/learn/", learning.learn, name="learn"),
    path("projects/<id:project_id>/learn/tie/", learning.tie, name="tie"),
    path("projects/<id:project_id>/learn/capture/", learning.capture_commits, name="capture_commits"),
    path("projects/<id:project_id>/edit/", projects.edit, name="edit_project"),
    path("projects/<id:project_id>/delete/", projects.delete, name="delete_project"),
    path("projects/<id:project_id>/records/", records.search, name="records"),
    path("projects/<id:project_id>/records/new/", records.create, name="new_record"),
    path("projects/<id:project_id>/rules/new/", rules.add, name="new_rule"),
    path("projects/<id:project_id>/history/", history.timeline, name="history"),
    path("projects/<id:project_id>/files/", files.story, name="files"),
    path("projects/<id:project_id>/todos/", todo_list.todos, name="todos"),
    path("projects/<id:project_id>/usage/", usage.project_usage, name="usage"),
    path("projects/<id:project_id>/reference/", reference.reference, name="reference"),
    path("attachments/<id:attachment_id>/", reference.download, name="download"),
    path("everywhere/", projects.everywhere, name="everywhere"),
    path("rules/<id:rule_id>/edit/", rules.edit, name="edit_rule"),
    path("rules/<id:rule_id>/remove/", rules.remove, name="remove_rule"),
    path("rules/<id:rule_id>/lift/", rules.lift, name="lift_guard"),
    path("projects/<id:project_id>/rules/try/", rules.try_guards, name="try_guards"),
    path("records/<slug:record_type>/<id:record_id>/", record_page.record, name="record"),
    path("records/<slug:record_type>/<id:record_id>/edit/", records.edit, name="edit_record"),
    path("records/<slug:record_type>/<id:record_id>/pin/", records.pin, name="pin_record"),
    path("records/<slug:record_type>/<id:record_id>/mute/", usage.mute, name="mute_record"),
    path("records/<slug:record_type>/<id:record_id>/delete/", records.delete, name="delete_record"),
    path("chats/<id:passage_id>/", chats.passage, name="passage"),
    path("chats/<id:passage_id>/forget/", chats.forget, name="forget_chat"),
    path("who/", who.who, name="who"),
    path("steps/<slug:code>/undo/", undoing.step, name="undo_step"),
    path("who/undo/", bulk_undo.several, name="undo_several"),
    path("who/undone/", bulk_undo.report, name="undo_report"),
    path("undo/<slug:code>/", undoing.change, name="undo"),
    path("apps/", app_list.app_list, name="apps"),
    path("apps/pause/", app_list.pause, name="pause"),
    path("apps/resume/", app_list.resume, name="resume"),
    path("apps/keys/new/", sign_ins.add, name="new_key"),
    path("apps/keys/<id:key_id>/rename/", sign_ins.rename, name="rename_key"),
    path("apps/keys/<id:key_id>/revoke/", sign_ins.revoke, name="revoke_key"),
    path("apps/passphrase/", sign_ins.set_passphrase, name="passphrase"),
    path("settings/", preferences.show, name="settings"),
    path("settings/chats/", chats.switch, name="switch_chats"),
    path("settings/chats/forget/", chats.forget, name="forget_chats"),
    path("settings/name/", preferences.rename, name="rename"),
    path("settings/review/", preferences.set_safeguards, name="safeguards"),
    path("settings/trust/<slug:shows>/", preferences.trust_app, name="trust"),
    path("settings/distrust/<slug:shows>/", preferences.distrust_app, name="distrust"),
]
