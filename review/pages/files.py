"""The page of a file or folder: its story, and what lies in it."""

import posixpath
from collections import Counter
from typing import Any

from django import forms
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from identity.actor import Actor
from identity.signin import signed_in
from memory.git import file_names, paths
from memory.models import Kind
from memory.recall import missing_files
from memory.recall.missing_files import CodeReferences
from memory.work import file_stories, guard_trials
from memory.work.file_stories import Story
from review.pages import frame, trees
from review.pages.forms import Filter, Text

ATTEMPTS = 3
COMMITS = 5
"""The newest entries are mostly commits, and more would push the first record off the screen."""
MOST_CHILDREN = 300


class PathFilter(Filter):
    path = Text(paths.LIMIT, is_stored=False, label="File or folder")
    kind = forms.ChoiceField(required=False, choices=[(kind, kind) for kind in file_stories.KINDS])


@require_safe
@signed_in
def story(request: HttpRequest, actor: Actor, project_id: int) -> HttpResponse:
    project = frame.get_project(project_id, actor)
    filters = PathFilter(request.GET)
    context: dict[str, Any] = {"project": project, "path_form": filters}
    path, kind = filters.value("path"), filters.value("kind")
    if "path" not in filters.errors:
        with filters.refusals():
            found = Story(project, path, actor=actor)
            context |= {"story": found} | _surroundings(found) | _entries(found, kind, request.GET.get("page"))
            context["guards"] = guard_trials.in_project("", found.path, project, actor=actor) if found.path else []
    return render(request, "projects/files.html", context)


def _surroundings(found: Story) -> dict[str, Any]:
    children = found.children()
    with_records = [child for child in children if child.has_records]
    others = [child for child in children if not child.has_records]
    return {
        "crumbs": [(posixpath.basename(path), path) for path in file_names.beginnings(found.path)],
        "with_records": with_records,
        "others": others,
        "most_children": MOST_CHILDREN,
    }


def _entries(found: Story, kind: str | None, page_number: str | None) -> dict[str, Any]:
    page = None
    if kind:
        page = Paginator(range(found.counts.get(kind, 0)), frame.PER_PAGE).get_page(page_number)
        start = (page.number - 1) * frame.PER_PAGE
        entries = found.newest(kind, start, start + frame.PER_PAGE)
    else:
        entries = found.overview(most=file_stories.OF_EACH_KIND, most_commits=COMMITS)[::-1]
    records = [entry.record for entry in entries if entry.record and not entry.commit]
    problems = [record for record in records if record.kind == Kind.PROBLEM]
    tried = {tree.problem: tree for tree in trees.build(problems, most=ATTEMPTS)}
    shown = Counter(entry.kind for entry in entries)
    return {
        "kind": kind,
        "page": page,
        "entries": [(entry, tried.get(entry.record) if entry.record else None) for entry in entries],
        "code_labels": missing_files.labels(map(CodeReferences.from_record, records)),
        "cut": [] if kind else [(name, count) for name, count in found.counts.items() if count > shown[name]],
    }
