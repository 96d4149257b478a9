"""Which command lines a blocked command stops."""

import os

import pytest

from memory.guards import command_patterns
from memory.guards.shell import commands_in


def is_stopped(pattern, line, **options):
    pattern = command_patterns.clean(pattern)
    return any(command_patterns.matches(pattern, command) for command in commands_in(line, "/atlas", **options))


@pytest.mark.parametrize(
    "line",
    [
        "git push --force",
        "make; git push --force",
        "make&&git push --force",
        "make || git push --force",
        "make & git push --force",
        "make\ngit push --force",
        "make\r\ngit push --force\r\n",
        "git push \\\n  --force",
        "yes | git push --force 2>&1 | tail -1",
        "(cd a && git push --force)",
        "((cd a) && git push --force)",
        "{ make; git push --force; }",
        "! git push --force",
        "if git push --force; then :; fi",
        "if a; then b; else git push --force; fi",
        "for r in a b; do git push $r --force; done",
        "while true; do git push --force; done",
        "case $a in b|c) make;; (*) git push --force;; esac",
        "ship() { git push --force; }; ship",
        "function ship { git push --force; }",
        "[[ $a > b ]] && git push --force",
        "echo $((1 << 2))\ngit push --force",
        "echo $(git push --force)",
        'echo "it said $(git push --force)"',
        "echo `git push --force`",
        'echo "`git push --force`"',
        'echo "${a:-$(git push --force)}"',
        "diff <(git push --force) a",
        "out=$(git push --force)",
        "cat <<EOF\n$(git push --force)\nEOF",
        "cat <<'EOF' > a\nit's\nEOF\ngit push --force",
        "cat <<-A <<B\n\tit's\n\tA\n(\nB\ngit push --force",
        "git commit -m \"$(cat <<'EOF'\nIt's done :)\nEOF\n)\" && git push --force",
        "echo a#b; git push --force",
        "# it's time\ngit push --force",
        ">log git push --force",
    ],
)
def test_a_command_is_found_wherever_a_shell_would_run_it(line):
    assert is_stopped("git push --force", line)


@pytest.mark.parametrize(
    "line",
    [
        "bash -c 'git push --force'",
        '/bin/zsh -lc "cd a && git push --force"',
        "bash -euo pipefail -c 'git push --force'",
        "sh -c \"sh -c 'git push --force'\"",
        "bash -c $'make\\ngit push --force'",
        "sh -c 'git push \"$1\"' _ --force",
        "eval 'git push' --force",
        "bash <<'EOF'\ngit push --force\nEOF",
        "cat <<EOF | sudo bash\ngit push --force\nEOF",
        "sh <<< 'git push --force'",
        "echo 'git push --force' | sh",
        "trap 'git push --force' EXIT",
        "sudo git push --force",
        "sudo -E -u deploy -- git push --force",
        "env -i A=b git push --force",
        "A=b C='d e' git push --force",
        "time git push --force",
        "time { git push --force; }",
        "nohup nice -n 5 git push --force &",
        "timeout -s KILL 5 git push --force",
        "command git push --force",
        "exec git push --force",
        "git remote | xargs -n 1 git push --force",
        "ls | xargs -I {} sh -c 'git -C {} push --force'",
        "find . -name .git -execdir git push --force \\;",
        "uv run --with a git push --force",
        "poetry run git push --force",
        "mise exec -- git push --force",
        "mise x node@22 -- git push --force",
        "doppler run -p a -- git push --force",
        "dotenvx run -f .env -- git push --force",
        "op run -- git push --force",
        "aws-vault exec prod -- git push --force",
        "direnv exec . git push --force",
        "nix develop .#ci -c git push --force",
        "flock -w 5 /tmp/lock git push --force",
        "gtimeout 5 git push --force",
        "cmd /c git push --force",
        'powershell.exe -NoProfile -Command "git push --force"',
    ],
)
def test_a_command_is_found_behind_what_runs_it(line):
    assert is_stopped("git push --force", line)


@pytest.mark.parametrize(
    "line",
    [
        "F=--force; git push $F",
        'export F=--force; git push "${F}"',
        "G=git; $G push --force",
        "C='git push --force'; $C",
        "C='git push --force'; eval \"$C\"",
        'A=(push --force); git "${A[@]}"',
        'A=(push); A+=(--force); git "${A[@]}"',
        "git push ${F:---force}",
        "$(which git) push --force",
        "/usr/bin/git push --force",
        "git.exe push --force",
        "\\git push --force",
        "git \"push\" '--force'",
        "git -C x -c a=b --no-pager push origin main --force",
        "git push -f",
        "git push -uf origin main",
        "git push origin +main",
    ],
)
def test_a_command_is_found_however_it_is_spelt(line):
    assert is_stopped("git push --force", line)


@pytest.mark.parametrize(
    "line",
    [
        "git push",
        "git push; rm --force a",
        "git commit -m 'Never git push --force'",
        "git commit -m push --force",
        "git commit -m \"$(cat <<'EOF'\nDon't (ever) `git push --force`\n\ngit push --force\n1) a\nEOF\n)\"",
        "git commit -m \"$(cat <<'EOF'\ngit push --force\nEOF)\"",
        "grep -rn 'git push --force' .",
        "grep -E 'a|git push --force' .",
        "echo git push --force",
        "echo 'a; git push --force'",
        "echo a \\; git push --force",
        "echo '$(git push --force)'",
        'echo "\\$(git push --force) \\`git push --force\\`"',
        "make # ; git push --force",
        "cat > a.sh <<EOF\ngit push --force\nEOF",
        "cat <<\\EOF\n$(git push --force)\nEOF",
        "python - <<'EOF'\ngit push --force\nEOF",
        "python -c 'git push --force'",
        "bash notes.sh <<EOF\ngit push --force\nEOF",
        "bash -n -c 'git push --force'",
        "git stash push --force",
        "git log --grep push --force",
        "git push --force-with-lease",
        "git push -o -f",
        "git push --force --help",
        "git push --force --dry-run",
        "git help push --force",
        "command -v git push --force",
        "man git push --force",
        "alias p='git push --force'",
        "A=(git push --force)",
        'A=(-m "a --force"); git push "${A[@]}"',
        "F=--force; F=-v; git push $F",
        "(F=--force); git push $F",
        "F=--force git push $F",
        "for word in git push --force; do echo $word; done",
        "legit push --force",
    ],
)
def test_the_same_words_elsewhere_are_not_stopped(line):
    assert not is_stopped("git push --force", line)


@pytest.mark.parametrize(
    ("pattern", "line"),
    [
        ("rm -rf", "rm -fr a"),
        ("rm -rf", "rm -r a -f"),
        ("rm -rf", "rm -Rfv a"),
        ("rm -rf", "rm --recursive --force a"),
        ("rm -rf /", "rm -rf a /"),
        ("rm -rf /*", "rm -rf /*"),
        ("rm -rf ~", 'rm -rf "$HOME/"'),
        ("rm -rf data", "rm -rf ./data/"),
        ("git push -f", "git push --force"),
        ("git push --force*", "git push --force-with-lease"),
        ("git push origin main", "git push -u origin HEAD:main"),
        ("git push *", "git push"),
        ("git push main", "git push origin main"),
        ("git push --delete", "git push origin :old"),
        ("git commit --no-verify", "git commit -anm wip"),
        ("git * --no-verify", "git push --no-verify"),
        ("git branch -D", "git branch --delete --force old"),
        ("git checkout -- .", "git checkout ."),
        ("git clean -fd", "git clean -xdf"),
        ("git add .", "git add ./"),
        ("kubectl delete", "kubectl -n prod delete ns x"),
        ("kubectl delete namespace", "kubectl delete ns x"),
        ("kubectl delete -n prod", "kubectl --namespace=prod delete pod x"),
        ("deploy --env prod", "deploy --env=prod"),
        ("deploy --env=prod*", "deploy now --env production"),
        ("aws s3 rm", "aws --profile prod s3 rm s3://a"),
        ("find -delete", "find . -name a -delete"),
        ("terraform apply -auto-approve", "terraform -chdir=a apply --auto-approve"),
        ("pip install", "python3.12 -m pip install a"),
        ("pip install", "pip3 install a"),
        ("python manage.py migrate", "uv run python3 ./manage.py migrate"),
        ("manage.py migrate", "python manage.py migrate shop"),
        ("manage.py migrate", "docker compose -f a.yml exec -T web python manage.py migrate"),
        ("./deploy.sh", "bash scripts/deploy.sh"),
        ("npm install", "npm i a"),
        ("bun install", "bun i"),
        ("make deploy", "make build deploy"),
        ("docker compose down -v", "docker-compose -f a.yml down --volumes"),
        ("psql *DROP*", 'psql -c "DROP TABLE a"'),
        ("curl https://prod.example/*", "curl -s -X POST https://prod.example/a/b"),
        ("mkfs.*", "mkfs.ext4 /dev/a"),
        ("HUSKY=0 git commit", "env HUSKY=0 git commit -m a"),
        ("sudo", "sudo ls"),
        ("sudo rm -rf", "sudo -u a nice /bin/rm -fr b"),
        ("uv run", "uv run pytest"),
        ("npx prisma migrate reset", "npx -y prisma@6 migrate reset --force"),
        ("prisma migrate reset", "pnpm prisma migrate reset"),
        ("pnpm publish", "pnpm -r publish"),
        ("prisma migrate reset", "bun prisma migrate reset"),
        ("prisma migrate reset", "bun run prisma migrate reset"),
        ("prisma migrate reset", "yarn workspace db prisma migrate reset"),
        ("pnpm publish", "corepack pnpm@9 publish"),
        ("python manage.py migrate", "./manage.py migrate"),
        ("python manage.py migrate", "uv run manage.py migrate"),
        ("uv run python manage.py migrate", "uv run manage.py migrate"),
        ("cargo update", "cargo +nightly update"),
    ],
)
def test_a_pattern_stops_what_its_writer_would_expect(pattern, line):
    assert is_stopped(pattern, line)


@pytest.mark.parametrize(
    ("pattern", "line"),
    [
        ("rm -rf", "rm -f a"),
        ("rm -rf", "rm -- -rf"),
        ("rm -rf", "git rm -rf a"),
        ("rm -rf /", "rm -rf /tmp/a"),
        ("rm -rf /*", "rm -rf /tmp/a"),
        ("git push origin main", "git push origin main:topic"),
        ("git push origin main", "git push origin maintenance"),
        ("git commit --no-verify", "git commit -m --no-verify"),
        ("git commit --no-verify", "git commit -mnew"),
        ("git commit --no-verify", "git commit -uno"),
        ("git branch -D", "git branch -d old"),
        ("git add .", "git add ./a"),
        ("git stash drop", "git stash push -m drop"),
        ("gh pr merge", "gh pr list --search merge"),
        ("kubectl delete", "kubectl -n delete get pods"),
        ("kubectl delete", "kubectl auth can-i delete pods"),
        ("kubectl delete -n prod", "kubectl delete -n test pod prod"),
        ("deploy --env=prod", "deploy --env=test"),
        ("deploy --force", "deploy --force=false"),
        ("find -delete", "find . -depth -executable -ls"),
        ("npm publish", "npm -s run publish"),
        ("npm publish", "npm publish --dry-run"),
        ("pip install", "uv pip install a"),
        ("manage.py migrate", "python manage.py help migrate"),
        ("manage.py migrate", "cat manage.py migrate"),
        ("HUSKY=0 git commit", "git commit"),
        ("sudo rm", "rm a"),
        ("sudo rm", "sudo grep rm a"),
        ("uv add", "uv run git add a"),
        ("poetry run pytest", "uv run pytest"),
        ("rm", "bun rm left-pad"),
        ("cargo", "mise run cargo"),
        ("cargo +nightly", "cargo build"),
        ("python manage.py migrate", "./manage.py makemigrations"),
    ],
)
def test_a_pattern_lets_its_neighbours_run(pattern, line):
    assert not is_stopped(pattern, line)


@pytest.mark.parametrize(
    ("pattern", "line"),
    [
        ("git push --force", "cd C:\\atlas\\; git push --force"),
        ("git push --force", '& "C:\\Program Files\\Git\\git.exe" push --force'),
        ("git push --force", "git push `\n --force"),
        ("git push --force", "if ($?) {git push --force}"),
        ("git push --force", "$out = git push --force"),
        ("git push --force", "$f = '--force'; git push $f"),
        ("git push --force", "Invoke-Expression 'git push --force'"),
        ("Remove-Item -Recurse", "rm a -recurse -Force"),
        ("rm -rf", "Remove-Item -Recurse -Force a"),
    ],
)
def test_powershell_is_read_as_powershell(pattern, line):
    assert is_stopped(pattern, line, is_powershell=True)


@pytest.mark.parametrize(
    "line",
    [
        "git commit -m @'\nDon't\ngit push --force\n'@",
        "Write-Host 'it''s; git push --force'",
        'Write-Host "a `"; git push --force"',
        "<#\ngit push --force\n#>",
    ],
)
def test_text_in_powershell_is_not_stopped(line):
    assert not is_stopped("git push --force", line, is_powershell=True)


@pytest.mark.parametrize(
    ("line", "folder"),
    [
        ("cd a && cd ../b; git status", "/atlas/b"),
        ("(cd a); git status", "/atlas"),
        ("echo $(cd a); git status", "/atlas"),
        ("{ cd a; }; git status", "/atlas/a"),
        ("cd a | cat; git status", "/atlas"),
        ("bash -c 'cd a'; git status", "/atlas"),
        ("cd a; cd -; git status", "/atlas"),
        ("pushd a; pushd b; popd; git status", "/atlas/a"),
        ("env -C a git -C b -C c status", "/atlas/a/b/c"),
        ('cd "$PWD/a"; git status', "/atlas/a"),
        pytest.param("cd; git status", os.path.expanduser("~"), id="home"),  # noqa: PTH111
    ],
)
def test_a_command_knows_its_folder(line, folder):
    assert commands_in(line, "/atlas")[-1].folder == folder


def test_a_wrapper_and_what_it_runs_are_both_commands():
    assert [command.words for command in commands_in("A=b sudo ls 'a b' 2>&1", "/")] == [
        ("sudo", "ls", "a b"),
        ("ls", "a b"),
    ]
