import itertools
import re
import subprocess
import sys
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reporter.rules.explaining.advice import next_step
from reporter.rules.explaining.diagnoses import DIAGNOSES, MAX_CHARS, SHARED_FAULTS, diagnose
from reporter.rules.explaining.diagnosis_patterns import PATTERNS
from reporter.rules.explaining.named_resources import named_resources
from tests.support.diagnoses import (
    CORPUS,
    RECORDED,
    ROWS,
    TAILS,
    VARIANTS,
    messages_of,
    plant,
    reconciler_of,
    result_message,
    right_words,
)

QUOTING = [one for one in VARIANTS if "<<" in one[2]]
DENIAL = 'admission webhook "w" denied the request: no'


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row["object"])
def test_each_real_failure_gets_its_diagnosis(row):
    assert diagnose(reconciler_of(row), messages_of(row)) in right_words(row)


@pytest.mark.parametrize("one", RECORDED, ids=lambda one: str(one["diagnosis"]))
def test_recorded_retries_outages_and_successes(one):
    assert diagnose(one["reconciler"], [one["message"]]) == one["diagnosis"]


@pytest.mark.parametrize(
    ("reconciler", "diagnosis", "message"), VARIANTS, ids=[str(one[1]) for one in VARIANTS]
)
def test_other_sources_resources_and_framings(reconciler, diagnosis, message):
    assert diagnose(reconciler, [plant(message, "x")]) == diagnosis


@pytest.mark.parametrize(
    ("reconciler", "diagnosis", "message"), QUOTING, ids=[str(one[1]) for one in QUOTING]
)
@pytest.mark.slow
def test_quoting_another_failure_does_not_change_the_diagnosis(reconciler, diagnosis, message):
    assert [one for one in TAILS if diagnose(reconciler, [plant(message, one)]) != diagnosis] == []


@given(st.sampled_from(QUOTING), st.lists(st.text() | st.sampled_from(TAILS), max_size=4))
def test_no_quoted_text_changes_the_diagnosis(variant, pieces):
    reconciler, diagnosis, message = variant
    assert diagnose(reconciler, [plant(message, "".join(pieces))]) == diagnosis


@given(st.sampled_from(["Argo CD", "Flux"]), st.lists(st.text() | st.sampled_from(TAILS)))
def test_only_a_word_of_the_list_comes_back(reconciler, pieces):
    assert diagnose(reconciler, [": ".join(pieces), *pieces]) in (None, *DIAGNOSES)


def test_the_first_message_with_a_diagnosis_wins():
    messages = ["", "Operation terminated", DENIAL, 'namespaces "a" not found']
    assert diagnose("Argo CD", messages) == "PolicyDenied"
    assert diagnose("Argo CD", reversed(messages)) == "MissingNamespace"
    assert diagnose("Argo CD", [""] * 500 + messages) == "PolicyDenied"


def test_one_reconciler_is_not_read_by_the_wording_of_another():
    assert diagnose("Argo CD", ["kustomization path not found: x"]) is None


@pytest.mark.parametrize(
    ("result", "diagnosis"),
    [
        ({"status": "Synced", "hookPhase": "Failed", "hookType": "PreSync"}, "HookFailed"),
        ({"status": "SyncFailed", "hookPhase": "Failed", "hookType": "PreSync"}, "PolicyDenied"),
        ({"status": "Synced", "hookPhase": "Failed"}, "WorkloadNotReady"),
        ({"status": "Synced", "hookPhase": "Running", "hookType": "PreSync"}, None),
        ({"hookPhase": "Failed", "hookType": "PreSync", "message": "Terminated"}, None),
        ({"status": "SyncFailed", "message": None}, None),
    ],
)
def test_what_a_container_wrote_is_not_diagnosed(result, diagnosis):
    assert diagnose("Argo CD", [result_message({"message": DENIAL} | result)]) == diagnosis


def test_every_stage_is_reached_and_every_diagnosis_has_an_example():
    assert {row[0] for rows in PATTERNS.values() for row in rows} >= set(PATTERNS)
    shown = {word for row in ROWS for word in right_words(row)}
    shown |= {one["diagnosis"] for one in RECORDED} | {one[1] for one in VARIANTS}
    assert shown - {None} == set(DIAGNOSES) >= set(SHARED_FAULTS)


@pytest.mark.parametrize(
    ("error", "fault"),
    [
        ("DeadlineExceeded desc = context deadline exceeded", "repo-server"),
        ("Unknown desc = context deadline exceeded", "repo-server"),
        ("Unknown desc = failed to list refs: dial tcp 192.0.2.1:6379: i/o timeout", "cache"),
        ("Unknown desc = failed to list refs: dial tcp 192.0.2.1:22: i/o timeout", "repository"),
        (
            'DeadlineExceeded desc = Get "https://h.example": context deadline exceeded',
            "repository",
        ),
    ],
)
def test_a_timeout_is_put_down_to_whoever_did_not_answer(error, fault):
    call = "Failed to load target state: failed to generate manifest for source 1 of 1: rpc error:"
    assert SHARED_FAULTS[diagnose("Argo CD", [f"{call} code = {error}"])] == fault


def hostile_messages():
    """Each framing, cut after each word, then filled with what a pattern might backtrack over."""
    fillers = ["a", "a:", "a/", "a ", '"', '\\"', "'", "`", ", a: ", ", a: Invalid value: ", "\n"]
    cuts = {}
    for reconciler, message in CORPUS:
        words = re.findall(r"\S*\s+", message)[:40]
        for count in range(len(words)):
            key = reconciler, *words[max(count - 2, 0) : count]
            cuts.setdefault(key, (reconciler, "".join(words[:count]), words[count]))
    for reconciler, start, word in cuts.values():
        for filler in (*fillers, word, word.strip() or "a"):
            yield reconciler, start + filler * (2 * MAX_CHARS // len(filler))


def seconds_to_read(reconciler, message):
    started = time.process_time()
    diagnose(reconciler, [message])
    named_resources(message)
    return time.process_time() - started


def test_hostile_messages_take_bounded_time():
    # Linear patterns need milliseconds at this length, and a quadratic one about a second.
    assert [one[1][:300] for one in hostile_messages() if seconds_to_read(*one) > 0.2] == []


def test_endless_input_is_cut_short():
    assert diagnose("Argo CD", itertools.repeat("something new")) is None
    assert diagnose("Argo CD", ["ComparisonError: " * 500 + DENIAL]) is None
    assert seconds_to_read("Flux", "A/" + "a" * 50_000_000) < 0.2


def test_importing_compiles_no_pattern_and_reads_no_table():
    script = """
import pathlib, re, reporter.rules.findings
re._compile = pathlib.Path.read_bytes = None
from reporter.rules.explaining import advice, diagnoses, named_resources
"""
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


def test_a_chart_in_a_registry_is_told_to_change_its_repositorys_type():
    message = (
        "chart pull error: failed to download chart for remote reference:"
        ' Get "oci://h.example/web:1.0.0": unsupported protocol scheme "oci"'
    )
    assert "type: oci" in next_step(diagnose("Flux", [message]), "ChartPullError", "HelmChart")
