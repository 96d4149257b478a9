import pytest

from tests.support.tables import journaled


@pytest.fixture
def problems(claude):
    claude.log("problem", "Handshake stalls", component="Tunnel")
    return lambda action, project="Atlas", **more: claude.call(
        "manage_problems", action=action, project=project, **more
    )


@pytest.mark.both_engines
def test_attempts_form_a_tree_that_ends_in_a_solution(claude, problems):
    problems("add_attempt", problem_id=1, description="Raise the timeout")
    problems("end_attempt", attempt_id=1, outcome="partial", notes="Stalls later", confidence="worked_once")
    problems("add_attempt", problem_id=1, description="Also lower the MTU", parent_attempt_id=1)
    assert "#1 (investigating) | Handshake stalls" in claude.brief()
    assert problems("tree", problem_id=1)["solution"] is None

    problems(
        "solve", problem_id=1, summary="MTU 1280", key_insight="Fragments", winning_attempt_id=2, code_snippet="a=1"
    )

    tree = problems("tree", None, problem_id=1)
    assert tree["problem"]["status"] == "solved"
    shape = [(row["id"], row.get("parent_attempt_id"), row["outcome"], row["confidence"]) for row in tree["attempts"]]
    assert shape == [(1, None, "partial", "worked_once"), (2, 1, "success", "attempted")]
    assert [tree["solution"][key] for key in ("summary", "key_insight", "code_snippet")] == [
        "MTU 1280",
        "Fragments",
        "a=1",
    ]
    assert "Handshake" not in claude.brief()


def test_solving_again_revises_the_solution_and_keeps_what_is_not_given(problems):
    problems("solve", problem_id=1, summary="First idea", key_insight="Fragments")

    revised = problems("solve", problem_id=1, summary="Better idea", key_insight="")

    assert (revised["id"], revised["summary"], revised["key_insight"]) == (1, "Better idea", "Fragments")


@pytest.mark.both_engines
def test_the_list_has_every_unsolved_problem_most_severe_first(claude, problems):
    for severity in ("low", "critical", "high"):
        claude.log("problem", f"A {severity} one", priority=severity)
    claude.memory("update", "problem 4", status="blocked")
    claude.log("problem", "Elsewhere", claude.create_project("Borealis"))

    assert [row["severity"] for row in problems("list")["items"]] == ["critical", "high", "medium", "low"]
    assert [row["id"] for row in problems("list", component_id=1, compact=True)["items"]] == [1]
    assert problems("list", None)["total"] == 5


@pytest.mark.both_engines
@pytest.mark.long
def test_a_large_tree_fits_an_answer_and_every_attempt_can_be_read_whole(claude, problems):
    long = {"summary": "🚀" * 2000, "key_insight": "🚀" * 1000, "code_snippet": "🚀" * 10_000}
    replies = [
        problems("solve", problem_id=1, **long),
        claude.memory("update", "problem 1", summary="🚀" * 2000, details="🚀" * 9000),
    ]
    for n in range(1, 9):
        replies.append(problems("add_attempt", problem_id=1, description=str(n) + "🚀" * 1999))
        replies.append(problems("end_attempt", attempt_id=n, outcome="failure", notes="述" * 10_000))

    seen = []
    while len(seen) < 8:
        replies.append(problems("tree", problem_id=1, offset=len(seen)))
        seen += [row["id"] for row in replies[-1]["attempts"]]
    notes = ""
    while len(notes) < 10_000:
        replies.append(claude.memory("get", "attempt 8", offset=len(notes)))
        notes += replies[-1]["record"]["notes"]

    assert (seen, notes) == (list(range(1, 9)), "述" * 10_000)
    assert max(len(reply.text.encode()) for reply in replies) <= 18_000
    assert not any(reply.is_error for reply in replies)


@pytest.mark.parametrize(
    ("action", "arguments", "code"),
    [
        ("tree", {}, "problem_id_required"),
        ("tree", {"problem_id": 9}, "record_not_found"),
        ("add_attempt", {"problem_id": 1}, "bad_request"),
        ("add_attempt", {"problem_id": 2, "description": "x", "parent_attempt_id": 1}, "bad_request"),
        ("add_attempt", {"problem_id": 1, "description": "x", "project": None}, "project_required"),
        ("end_attempt", {"attempt_id": 1, "outcome": "meh"}, "bad_request"),
        ("end_attempt", {"attempt_id": 1, "outcome": "failure", "project": "Borealis"}, "project_mismatch"),
        ("solve", {"problem_id": 1}, "summary_required"),
        ("solve", {"problem_id": 2, "summary": "x", "winning_attempt_id": 1}, "bad_request"),
    ],
)
def test_bad_input_changes_nothing(claude, problems, action, arguments, code):
    claude.create_project("Borealis")
    claude.log("problem", "Another")
    problems("add_attempt", problem_id=1, description="A try")
    before = journaled()

    assert problems(action, **arguments).code == code
    assert journaled() == before
