"""What Argo CD's API prints, and directories that hold more than exports."""

import json
import shutil

import pytest
import yaml

from reporter.cluster.file_source import FileSource
from reporter.documents.text import Text
from reporter.rules.times import DAY
from tests.support.command import in_process
from tests.support.objects import blocked_app, merged, project
from tests.support.tools import ROOT

CASES = ROOT / "tests/data/field-cases"
EXPORT = (CASES / "dir-with-chart/export.yaml").read_text()
NO_KIND = {"apiVersion": None, "kind": None}


@pytest.mark.parametrize("flags", [[], ["--deep"]], ids=["default", "deep"])
@pytest.mark.parametrize(
    ("case", "expected", "synced"),
    [
        ("argo-api-one-app.yaml", ("tariffs", "blocked", "SyncFailed"), 0),
        ("argo-api-list.json", ("stock", "blocked", "AutoSyncOff"), 1),
        ("dir-with-chart", ("freight", "blocked", "SyncFailed"), 0),
    ],
)
def test_field_cases(world, flags, case, expected, synced):
    world.source_flags = ["--from-file", CASES / case]
    [kind] = world.call("scan", "-o", "json", *flags).json()["kinds"]
    assert [(one["name"], one["state"], one["reason"]) for one in kind["objects"]] == [expected]
    assert (kind["kind"], kind["counts"]["synced"]) == ("Application", synced)


def test_only_the_template_of_a_chart_is_warned_of(world):
    world.source_flags = ["--from-file", CASES / "dir-with-chart"]
    [warning] = world.run().err.splitlines()
    assert "skipped" in warning
    assert "templates/workers.yaml:" in warning


def test_a_template_that_is_named_is_refused(world):
    world.source_flags = ["--from-file", CASES / "dir-with-chart/worker/templates/workers.yaml"]
    assert "workers.yaml:" in world.call("scan", code=2).err


def test_a_directory_with_a_cut_export_is_refused(world):
    world.source_flags = ["--from-file", CASES / "dir-with-cut-export"]
    assert "second.json:" in world.call("scan", code=2).err


def test_projects_and_application_sets_from_the_api():
    appset = {"metadata": {"name": "a"}, "spec": {"generators": [], "template": {}}}
    source = FileSource([Text("", json.dumps([merged(project(), NO_KIND), appset]).encode())])
    assert ({one.kind for one in source.present}, source.doubts) == (
        {"AppProject", "ApplicationSet"},
        [],
    )


@pytest.fixture
def second_file(world, hook):
    """A file beside a chart and an export. Its app has been announced."""
    folder = shutil.copytree(CASES / "dir-with-chart", world.folder / "input")
    world.source_flags = ["--from-file", folder]
    (folder / "second.yaml").write_text(yaml.safe_dump(blocked_app("billing")))
    world.run()
    assert len(hook.take()) == 2
    return folder / "second.yaml"


FOREIGN = {
    "a template of an app": "apiVersion: argoproj.io/v1alpha1\nkind: Application\n{{- end }}\n",
    "values": "finalizers: [resources-finalizer.argocd.argoproj.io]\nmetadata: {}\n",
    "a kustomization": "resources:\n- export.yaml\n",
    "CloudFormation": "Resources:\n  A: !Ref CANARY\n",
    "JSON with comments": '{\n  "compilerOptions": {} // CANARY\n}\n',
    "a setting in milliseconds": "kind: ConfigMap\ndata:\n  {{- if .a }}\n  maxIdleTime: 60000\n",
    "not UTF-8": "# f\u00fcr prod\nreplicas: 2\n",
    "a list of words": '["CANARY"]',
    "a broken manifest": "apiVersion: apps/v1\nkind: Deployment\nspec: 1\nspec: 2\n",
}


@pytest.mark.parametrize("content", FOREIGN.values(), ids=FOREIGN)
def test_a_foreign_file_neither_stops_a_run_nor_holds_back_a_recovery(
    world, hook, second_file, content
):
    second_file.write_text(content, "latin-1")
    world.run()
    assert hook.news() == [("resolved", "billing")]


COMMENTED = {
    "before the first key": '{\n  // CANARY\n  "strict": true,\n}\n',
    "before the first brace": '// CANARY: a\n{"strict": true}\n',
    "a block": '/* CANARY\n */\n{\n  "strict": true\n}\n',
    "in a list": '[\n  // CANARY\n  {"key": "ctrl+k"}\n]\n',
    "after a key that exports have too": '{\n  "metadata": {}, // CANARY\n  "strict": true\n}\n',
}


@pytest.mark.parametrize("content", COMMENTED.values(), ids=COMMENTED)
def test_json_with_comments_is_skipped_only_where_it_was_found(world, content):
    folder = world.folder / "input"
    folder.mkdir()
    (folder / "export.json").write_text(json.dumps(blocked_app("billing")))
    (folder / "settings.json").write_text(content)
    world.source_flags = ["--from-file", folder]
    result = world.call("scan")
    assert "argocd/billing" in result.out
    assert "skipped, since it is no export" in result.err
    assert "settings.json" in result.err
    world.call("scan", "--from-file", folder / "settings.json", code=2)


FAILED = {
    "cut, with slashes in a string": '{"items": [{"metadata": {"name": "a // b", "c": "d /* e',
    "a log line with a URL": "[error] cannot reach https://argocd.example\n",
    "an export with a comment": "// prod\n" + json.dumps(blocked_app("billing")),
    "empty": "",
    "no connection": "Unable to connect to the server: dial tcp: i/o timeout\n",
    "logged out": "error: You must be logged in to the server (Unauthorized)\n",
    "no kubectl": "bash: kubectl: command not found\n",
    "from curl": "curl: (7) Failed to connect to argocd port 443\n",
    "a Status": "apiVersion: v1\ncode: 403\ndetails: {}\nkind: Status\nreason: Forbidden\n",
    "Argo CD's API": '{"error":"no session information","code":16}\n',
    "Argo CD's CLI": '{"level":"fatal","msg":"rpc error"}\n',
    "a proxy's page": "<html><body>502 Bad Gateway</body></html>\n",
    "a table": "NAME   SYNC STATUS\nbilling  OutOfSync\n",
    "cut at once": '{\n  "apiVersion": "v1",\n  "items": [\n',
    "cut, with no kind": (CASES / "argo-api-list.json").read_text()[:120],
    "cut, with braces": EXPORT.replace("apps/freight", "'{{path}}'").partition("path}}")[0],
    "cut before any time": '{"items": [{"apiVersion": "argoproj.io/v1alpha1", "kind": "App',
}


@pytest.mark.parametrize("content", FAILED.values(), ids=FAILED)
def test_a_failed_export_in_a_directory_is_no_recovery(world, hook, second_file, content):
    second_file.write_text(content)
    for _ in range(3):
        world.now += 2 * DAY
        result = in_process(*world.arguments("run"))
        assert "second.yaml" in result.err
    assert ("resolved", "billing") not in hook.news()
