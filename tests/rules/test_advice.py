import json
import re

from reporter.rules import findings
from reporter.rules.explaining.advice import GENERAL_STEP, advice, next_step, sections
from reporter.rules.explaining.diagnoses import DIAGNOSES
from tests.support.diagnoses import ROWS, status_of
from tests.support.tools import ROOT

PAGE = (ROOT / "docs/reasons.md").read_text()


def test_the_diagnosis_comes_before_the_reason():
    assert "recreate the resource" in next_step("ImmutableField", "SyncFailed")
    assert "sync again" in next_step(None, "SyncFailed")
    assert "sync again" in next_step("Unheard", "SyncFailed")


def test_an_unknown_reason_gets_the_general_step():
    assert next_step(None, "Unheard") == next_step(None, None) == GENERAL_STEP


def test_the_table_has_exactly_the_diagnoses():
    listed = [word for name, words in sections().items() if "Diagnoses" in name for word in words]
    assert listed == list(DIAGNOSES)


def test_every_reason_that_the_rules_name_has_advice():
    named = {*findings.OWN_REASONS, *findings.WAITING_REASONS}
    assert named | {findings.FROZEN, findings.UNREPORTED.reason} <= set(advice())


def test_every_reason_of_the_real_failures_has_advice():
    conditions = [one for row in ROWS for one in status_of(row).get("conditions", [])]
    assert {one.get("reason", one["type"]) for one in conditions} <= set(advice())


def test_no_word_is_listed_twice():
    text = (ROOT / "reporter/rules/explaining/advice.json").read_text()
    words = [word for _, rows in json.loads(text, object_pairs_hook=list) for word, _ in rows]
    assert words == list(advice())


def test_a_step_is_one_short_line_that_no_sink_reads_as_markup():
    steps = [GENERAL_STEP, *(one.next_step for one in advice().values())]
    assert [step for step in steps if not re.fullmatch(r"[A-Z][^\n<>&*`|]{9,108}\.", step)] == []


def test_the_page_lists_the_table():
    expected = "".join(
        f"\n## {heading}\n\n| Word | Meaning | Next step |\n|---|---|---|\n"
        + "".join(f"| `{word}` | {one.meaning} | {one.next_step} |\n" for word, one in rows.items())
        for heading, rows in sections().items()
    )
    assert PAGE[PAGE.index("\n## ") :] == expected


def test_the_examples_on_the_page_are_the_real_steps():
    quoted = re.findall(r"^> (.*)", PAGE, re.MULTILINE)
    assert quoted == [next_step("ImmutableField", "SyncFailed"), GENERAL_STEP]
