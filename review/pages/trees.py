"""A problem with what was tried, in the order and at the depth that a page draws it."""

from collections import defaultdict
from typing import NamedTuple

from django.db.models import F, Window
from django.db.models.functions import RowNumber

from memory.models import Attempt, Record, Solution

DEEPEST = 4


class Tree(NamedTuple):
    problem: Record
    attempts: list[tuple[Attempt, int]]
    """Each attempt with its depth, after the one that it builds on."""
    has_more: bool
    solution: Solution | None


def build(problems: list[Record], *, most: int) -> list[Tree]:
    place = Window(RowNumber(), partition_by=F("problem"), order_by="pk")
    attempts = Attempt.objects.filter(problem__in=problems).alias(place=place).filter(place__lte=most + 1)
    by_problem: dict[int, list[Attempt]] = defaultdict(list)
    for attempt in attempts.order_by("pk"):
        by_problem[attempt.problem_id].append(attempt)
    solutions = {solution.problem_id: solution for solution in Solution.objects.filter(problem__in=problems)}
    trees = []
    for problem in problems:
        own = by_problem[problem.pk]
        trees.append(Tree(problem, _depth_first(own[:most]), len(own) > most, solutions.get(problem.pk)))
    return trees


def _depth_first(attempts: list[Attempt]) -> list[tuple[Attempt, int]]:
    paths: dict[int | None, tuple[int, ...]] = {}
    for attempt in attempts:
        paths[attempt.pk] = (*paths.get(attempt.parent_id, ()), attempt.pk)
    ordered = sorted(attempts, key=lambda attempt: paths[attempt.pk])
    return [(attempt, min(len(paths[attempt.pk]) - 1, DEEPEST)) for attempt in ordered]
