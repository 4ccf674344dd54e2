import json
import re
import shutil
import subprocess

import pytest

from reporter.rules import findings, reasons
from reporter.rules.explaining.advice import (
    FLUX_TYPES,
    GENERAL_STEP,
    NO_RETRY,
    RETRIES,
    advice,
    next_step,
)
from reporter.rules.explaining.diagnoses import DIAGNOSES
from tests.support.diagnoses import ROWS, status_of
from tests.support.tools import ROOT, program

PAGE = (ROOT / "docs/reasons.md").read_text()
TABLE = (ROOT / "reporter/rules/explaining/advice.json").read_text()
SECTIONS = json.loads(TABLE)
STEPS = [GENERAL_STEP, *RETRIES.values(), *(one.fix for one in advice().values())]
COMMANDS = sorted({command for step in STEPS for command in re.findall(r"`(.*?)`", step)})
RESET = "flux reconcile helmrelease web -n shop --reset "


@pytest.mark.parametrize(
    ("kind", "reason", "retry"),
    [
        ("Application", "SyncFailed", "argocd app sync shop/web to sync again"),
        ("Application", "SyncError", "argocd app sync shop/web "),
        ("Application", "AutoSyncOff", "argocd app sync shop/web "),
        ("Application", "SelfHealOff", "argocd app sync shop/web "),
        ("Application", "SyncRetrying", "argocd app terminate-op shop/web "),
        ("Application", "SyncRunning", "argocd app terminate-op shop/web "),
        ("Application", "NeedsPruning", "argocd app sync shop/web --prune "),
        ("Application", "AwaitingConfirmation", "argocd app confirm-deletion shop/web "),
        ("Application", "ComparisonError", "argocd app get shop/web --hard-refresh "),
        ("HelmRelease", "RetriesExceeded", RESET),
        ("HelmRelease", "InstallFailed", RESET),
        ("HelmRelease", "UpgradeFailed", RESET),
        ("HelmRelease", "TestFailed", RESET),
        ("HelmRelease", "RollbackSucceeded", RESET),
        ("HelmRelease", "RollbackFailed", RESET),
        ("HelmRelease", "UninstallSucceeded", RESET),
        ("HelmRelease", "MissingRollbackTarget", "flux reconcile helmrelease web -n shop --force "),
        ("HelmChart", "InvalidChartReference", "flux reconcile source chart web -n shop "),
        ("GitRepository", "Suspended", "flux resume source git web -n shop "),
        ("Terraform", "RetryLimitReached", "push a commit or change the spec"),
    ],
)
def test_a_manual_retry_is_kept_beside_every_diagnosis(kind, reason, retry):
    for diagnosis in {None, "Unheard", *DIAGNOSES} - {"EmptyRender"}:
        fix = advice().get(diagnosis, advice()[reason]).fix
        step = next_step(diagnosis, reason, kind, "shop", "web")
        assert step.startswith(fix.partition("`")[0])
        assert retry in step.replace("`", "").rpartition(". ")[2]


def test_an_empty_render_is_not_told_to_sync():
    assert "argocd app sync" not in next_step("EmptyRender", "SyncError", "Application", "a", "b")


def test_an_unknown_reason_gets_the_general_step():
    assert next_step(None, "Unheard") == next_step(None, None) == GENERAL_STEP


@pytest.mark.parametrize("kind", ["ResourceSet", "Kustomization.other.example", "ExternalArtifact"])
def test_no_command_is_given_for_a_kind_that_its_tool_does_not_know(kind):
    steps = [next_step(None, reason, kind, "shop", "mine") for reason in advice()]
    assert [step for step in steps if not step or re.search("mine|NAME|TYPE", step)] == []
    assert next_step(None, "BuildFailed", kind, "shop", "mine") == "Fix or revert the commit."


@pytest.mark.parametrize("text", ["a`b", "a; reboot", "$(reboot)", "--all", "a b", ""])
def test_a_name_that_is_not_valid_stays_out_of_the_step(text):
    for path in (("shop", text), (text, "web")):
        step = next_step(None, "RetriesExceeded", "HelmRelease", *path)
        assert "run `flux reconcile helmrelease NAME -n NAMESPACE --reset` to" in step


def test_every_command_says_where_to_look():
    needs_none = ("argocd cluster list", " FILE", " DIR")
    unplaced = [one for one in COMMANDS if not re.search(r"NAMESPACE| -A\b", one)]
    assert [one for one in unplaced if "NAME" in one or not one.endswith(needs_none)] == []
    assert [step for step in STEPS if re.search(r"`[^ ]", re.sub(r"`[^`]*`", "`", step))] == []
    outside = [re.sub(r"`[^`]*`", "", step) for step in STEPS]
    assert [step for step in outside if re.search(r"\b(argocd|flux|helm|kubectl) ", step)] == []


@pytest.mark.parametrize("command", COMMANDS)
def test_the_real_tools_know_every_command_and_flag(command):
    for flux_type in FLUX_TYPES.values() if "TYPE" in command else [""]:
        if "--with-source" in command and flux_type != "helmrelease":
            continue
        tool, *arguments = command.replace("TYPE", flux_type).split()
        if tool == "flux" and not shutil.which(tool):
            pytest.skip("flux is not on PATH")
        line = [program(tool), *arguments, "--help"]
        result = subprocess.run(line, capture_output=True, text=True, check=False)
        assert result.returncode == 0, result.stderr
        # An unknown subcommand gets its parent's help, whose usage asks for one.
        assert not re.search(r"^ +\w[\w ]* \[command\]$", result.stdout, re.MULTILINE)


def test_the_table_has_exactly_the_diagnoses():
    listed = [word for name, words in SECTIONS.items() if "Diagnoses" in name for word in words]
    assert sorted(listed) == list(DIAGNOSES)
    assert {one.retry for one in advice().values()} == {"", NO_RETRY, *RETRIES}


def test_every_reason_that_the_rules_name_has_advice():
    named = {*reasons.REASONS, reasons.NO_RESOURCES}
    assert named | {reasons.FROZEN, findings.UNREPORTED.reason} <= set(advice())


def test_every_reason_of_the_real_failures_has_advice():
    conditions = [one for row in ROWS for one in status_of(row).get("conditions", [])]
    assert {one.get("reason", one["type"]) for one in conditions} <= set(advice())


def test_no_word_is_listed_twice():
    words = [word for _, rows in json.loads(TABLE, object_pairs_hook=list) for word, _ in rows]
    assert words == list(advice())


def test_a_step_is_one_short_line_that_no_sink_reads_as_markup():
    plain = [step.replace("`", "") for step in STEPS]
    assert [step for step in plain if not re.fullmatch(r"[A-Z][^\n<>&*|]{9,108}\.", step)] == []


def tables():
    def reasons(retry):
        return ", ".join(f"`{word}`" for word, one in advice().items() if one.retry == retry)

    fixes = "".join(
        f"\n## {heading}\n\n| Word | In an alert | Meaning | Fix |\n|---|---|---|---|\n"
        + "".join(f"| `{word}` | {row[0]} | {row[1]} | {row[2]} |\n" for word, row in rows.items())
        for heading, rows in SECTIONS.items()
    )
    retries = "".join(f"| {reasons(retry)} | {step} |\n" for retry, step in RETRIES.items())
    return f"{fixes}\n## Trying again\n\n| Reasons | Step |\n|---|---|\n{retries}"


def test_the_page_lists_the_tables():
    assert PAGE[PAGE.index("\n## ") :] == tables()


def test_the_examples_on_the_page_are_the_real_steps():
    quoted = re.findall(r"^> (.*)", PAGE, re.MULTILINE)
    example = next_step("ImmutableField", "SyncFailed", "Application", "argocd", "web")
    assert quoted == [example, GENERAL_STEP]
