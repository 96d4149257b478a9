from tests.manual import atlas


def prepare(desk):
    atlas.project(desk)


def try_in_vain(desk):
    codex = desk.computer.window("codex")
    problem = codex.log("problem", "Uploads stall")
    attempt = {"description": "Turn HTTP/2 off", "outcome": "failure", "notes": "It stalls all the same"}
    codex.ok("manage_problems", action="add_attempt", project="Atlas", problem_id=problem, **attempt)
