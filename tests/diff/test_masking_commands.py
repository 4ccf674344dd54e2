"""Passwords that only a program's flag marks, and tokens that only their prefix marks."""

import shlex
import time

import pytest
import yaml

from reporter.diff.secret_text import MASK, mask_text
from tests.diff.support import WEB, applied, edited, sample

COMMANDS = [
    "curl -u kept:SECRET https://a.example",
    "curl -sSLu kept:SECRET https://a.example",
    "/usr/bin/curl -ukept:SECRET",
    "curl --user=kept:SECRET",
    "curl --user 'kept:two; SECRET' https://a.example",
    'curl -u kept:"two SECRET" -U proxy:SECRET',
    "curl -u SECRET: https://kept.example",
    "unheard-of --user=kept:SECRET",
    "smbclient -U kept%SECRET //a/b",
    "http -a kept:SECRET a.example",
    "mysql -u kept -pSECRET shop",
    "mysql -e 'SELECT 1; SELECT 2' -p'two SECRET' kept",
    "mariadb-dump -h kept -P3306 -pSECRET",
    "sshpass -p SECRET ssh -p 22 kept",
    "mongosh -u kept -p SECRET",
    "docker login -u kept -p SECRET",
    "helm registry login kept -p=SECRET",
    "redis-cli -h kept -a SECRET ping",
    "sqlcmd -S kept -U sa -P SECRET",
    "ldapsearch -D kept -w SECRET",
]
SCRIPTS = [
    "mysql \\\n  -h kept \\\n  -pSECRET\n",
    'sh -c "mysql -pSECRET" && echo "kept"',
    "until mysqladmin ping -pSECRET; do echo kept; done",
    "kept=$(curl https://a.example?b=1&c=2 -u a:SECRET)",
    '["mysql", "-pSECRET", "kept"]',
    "probe:\n  command:\n  - redis-cli\n  - -a\n  - SECRET\nkept: 1\n",
]
HARMLESS = [
    "mkdir -p /data",
    "mkdir -pv /var/lib/mysql",
    "find /var/lib/mysql -print",
    "docker run --name mysql -p3306:3306 -p 8080:80 --user 1000:1000 -u app:app web",
    "docker run --name mongo -p 27017:27017 mongo",
    "docker run -u $(id -u):$(id -g) web",
    "mysql -u root -p shop",
    "mysql -P3306 -p$PASSWORD",
    'mysql -p"${PASSWORD}"',
    "mysql -p$(PASSWORD)",
    "curl -u admin https://a.example",
    'curl -u "$NAME:$PASSWORD" https://a.example',
    "sshpass -e ssh -p 22 host",
    "psql -p 5432 -U app",
    "redis-cli -p 6379 -u redis://cache:6379",
    "python -u main.py",
    "date -u +%H:%M",
    "ls -a glpat-rotation-job npm_config_cache sk-learn-worker hf_home",
]
# Put together here, so that no scanner takes this file for a leak.
PREFIXES = "ghp_ ghs_ github_pat_ glpat- xoxb- xapp- sk_live_ sk-ant- sk- AIza hvs. npm_ dckr_pat_"
TOKENS = [prefix + "hush0" * 7 for prefix in PREFIXES.split()]
TOKENS += [".".join(["eyJ" + "hush" * 3] * 3)]


def container(**fields):
    return edited(sample("Deployment"), {f"{WEB}/{key}": one for key, one in fields.items()})


def forms(command):
    words = shlex.split(command)
    return [
        container(command=["sh", "-c", command]),
        container(command=words),
        container(command=words[:1], args=words[1:]),
        container(image=f"a.example/tools/{words[0].rpartition('/')[2]}:1", args=words[1:]),
        container(env=[{"name": "JOB", "value": yaml.safe_dump({"run": words})}]),
    ]


@pytest.mark.parametrize("command", COMMANDS)
def test_a_password_is_masked_in_every_form_of_a_command(offline, command):
    new, old = (forms(command.replace("SECRET", f"hush{age}")) for age in ("new", "old"))
    for desired, live in zip(new, old, strict=True):
        result = offline(desired, applied(live), "--full")
        assert (result.code, "hush" in result.out + result.err) == (1, False), result.out
        assert "+" * 12 in result.out


@pytest.mark.parametrize("text", COMMANDS + SCRIPTS)
def test_the_rest_of_a_script_stays(text):
    masked = mask_text(text.replace("SECRET", "hush"))
    assert ("hush" in masked, "kept" in masked) == (False, True), masked


def test_only_the_password_goes():
    script = "sshpass -p 1234 ssh -p 22 a; curl -u me:1234 b; mysql -px; mkdir -pv c"
    wanted = f"sshpass -p {MASK} ssh -p 22 a; curl -u me:{MASK} b; mysql -p{MASK}; mkdir -pv c"
    assert mask_text(script) == wanted


@pytest.mark.parametrize("command", HARMLESS)
def test_harmless_flags_are_shown(offline, command):
    assert mask_text(command) == command
    result = offline(container(command=shlex.split(command)), sample("Deployment"), "--full")
    assert (result.code, MASK in result.out) == (1, False), result.out


@pytest.mark.parametrize("token", TOKENS)
def test_a_token_with_a_known_prefix_is_masked_under_any_name(offline, token):
    desired = container(env=[{"name": "BOT", "value": token}], args=[f"--as={token}"])
    for view in ("--full", "-ojson"):
        result = offline(desired, sample("Deployment"), view)
        assert (result.code, "hush" in result.out) == (1, False), result.out
    assert mask_text(f"use {token}, please") == f"use {MASK}, please"


@pytest.mark.parametrize("piece", ["mysql ", "curl -u ", "mysql -p' ", "-u \\\n", "ghp_", "eyJ-"])
def test_a_long_text_takes_little_time(piece):
    started = time.process_time()
    mask_text("- " + piece * 10_000)
    assert time.process_time() - started < 3
