"""What is printed, what never is, and how bad input is refused."""

import base64
import re
import shlex

import pytest
import yaml

from tests.diff.support import (
    GONE,
    POD,
    WEB,
    application,
    applied,
    argocd_cm,
    changes,
    deployment_rule,
    edited,
    managed,
    sample,
)
from tests.support.command import as_process, in_process
from tests.support.tools import ROOT

DEPLOYMENT = sample("Deployment")
VIEWS = [[], ["--full"], ["--explain", "--include-ignored"], ["-ojson", "--explain"]]


def encoded(text):
    return base64.b64encode(text.encode()).decode()


def secret(**fields):
    return edited(sample("Secret"), {"/data": GONE, "/stringData": GONE}) | fields


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize(
    "fields",
    [
        {"stringData": {"key": "hush-new", "added": "hush-added"}},
        {"stringdata": {"key": "hush-misspelt"}},
        {"stringData": "hush-text"},
        {"data": ["hush-list"]},
        {"data": {"key": {"hush-nested": "x"}}},
    ],
)
def test_secret_values_are_never_printed(offline, save, view, fields):
    before = secret(stringData={"key": "hush-applied", "gone": "hush-gone"})
    stored = {
        "/stringData": GONE,
        "/data": {"key": encoded("hush-live"), "gone": encoded("hush-gone")},
        "/metadata/annotations/copy": '{"data": {"key": "hush-older"}}',
        "/metadata/annotations/listed": "hush-listed",
    }
    flags = ["--argocd-cm", save(argocd_cm({"resource.sensitive.mask.annotations": "a, listed"}))]
    flags += ["--ignore", save([{"kind": "Secret", "jqPathExpressions": ["error(.data.key)"]}])] * (
        not view
    )
    for live in (applied(before, stored), DEPLOYMENT):
        result = offline(secret(**fields), live, *view, *flags)
        assert result.code == 1
        assert not re.search(f"hush|{encoded('hush-')[:6]}", result.out + result.err)


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize(
    "parent", ["/metadata", "/metadata/labels", "/metadata/annotations", "/type"]
)
def test_wrongly_indented_string_data_is_masked(offline, view, parent):
    desired = edited(secret(type={}), {f"{parent}/stringData": {"key": "hush-indented"}})
    result = offline(desired, secret(), *view)
    assert (result.code, "++++++++" in result.out) == (1, True)
    assert "hush" not in result.out + result.err


def test_secret_values_are_masked_without_manifests_and_in_an_audit(save):
    stored = secret(data={"key": encoded("hush-live")})
    live = save(managed(stored, "kubectl-edit", {"f:data": {"f:key": {}}}))
    app = save(application([{"kind": "Secret", "jsonPointers": ["/data"]}], [stored]))
    desired = save(secret(stringData={"key": "hush-new"}))
    for command in (["diff", "--include-ignored"], ["audit", desired]):
        out = in_process(*command, "--app", app, "--live", live, "-ojson").out
        assert '"path": "/data/key"' in out
        assert not re.search(f"hush|{encoded('hush-')[:6]}", out)


@pytest.mark.parametrize("value", ["++++++++", encoded("**SOPS**"), "ENC[AES256_GCM,data:x]"])
def test_values_that_the_renderer_masked_are_not_compared(compare, value):
    report = compare(secret(data={"a": value, "b": value}), secret(data={"a": encoded("real")}))
    assert changes(report) == [("add", "/data/b")]
    assert report["objects"][0]["warnings"][0].endswith("in the manifest: a")


@pytest.mark.parametrize("view", VIEWS)
def test_files_cannot_drive_the_terminal(offline, view):
    evil = "\x1b]0;x\x07\x9b2J\r\u202e"
    desired = edited(sample("ConfigMap", evil), {f"/data/{evil}": f"{evil}\nnew"})
    live = managed(edited(desired, {f"/data/{evil}": evil}), evil, {"f:data": {f"f:{evil}": {}}})
    result = offline(desired, live, "--color=always", *view)
    assert result.code == 1
    assert re.sub(r"\x1b\[[0-9]+m|\n", "", result.out).isprintable()


def test_colour(offline):
    live = edited(DEPLOYMENT, {"/spec/replicas": 5})
    assert (
        "\x1b[31m    - 5\x1b[0m\n\x1b[32m    + 2" in offline(DEPLOYMENT, live, "--color=always").out
    )
    assert "\x1b" not in offline(DEPLOYMENT, live).out


def test_a_long_text_shows_only_the_lines_around_the_change(offline):
    text = "".join(f"line {number}\n" for number in range(50))
    desired, live = (
        edited(sample("ConfigMap"), {"/data/text": t}) for t in (text, text.replace("25", "x"))
    )
    lines = [" ".join(line.split()) for line in offline(desired, live).out.splitlines()[2:-2]]
    assert lines == ["line 23", "line 24", "- line x", "+ line 25", "line 26", "line 27"]


def test_full_shows_both_whole_objects(offline):
    desired = yaml.safe_load(
        yaml.safe_dump(edited(DEPLOYMENT, {"/metadata/creationTimestamp": GONE}))
    )
    edits = {
        "/metadata/labels": GONE,
        f"{WEB}/args": ["--debug", "serve", "80"],
        f"{WEB}/image": "other",
        f"{POD}/volumes": desired["spec"]["template"]["spec"]["volumes"][::-1],
    }
    live = edited(desired, edits)
    lines = [
        line for line in offline(desired, live, "--full").out.splitlines()[1:-2] if line[2] != "/"
    ]
    for hidden, expected in (("+", live), ("-", desired)):
        assert (
            yaml.safe_load("\n".join(line[4:] for line in lines if line[2] != hidden)) == expected
        )


def test_standard_input_and_directories(save, tmp_path):
    folder = tmp_path / "manifests"
    folder.mkdir()
    save(sample("Service")).rename(folder / "service.yaml")
    result = as_process(
        "diff", "-", folder, "--live", save(DEPLOYMENT), stdin=yaml.safe_dump(DEPLOYMENT)
    )
    assert (result.code, result.out.splitlines()[-1]) == (1, "1 synced, 1 missing")


@pytest.mark.parametrize(
    ("flag", "document", "cause"),
    [
        (None, None, "holds no Kubernetes objects"),
        (None, {"replicaCount": 1}, "object 1 has no apiVersion"),
        (None, {"apiVersion": "v1", "kind": "Pod"}, "has no metadata.name"),
        (None, edited(DEPLOYMENT, {"/metadata/name": 7}), "metadata.name that is not text"),
        (None, {"apiVersion": "kustomize.config.k8s.io/v1beta1"}, "render it first"),
        ("--ignore", {"kind": "Pod"}, "must hold a list of rules"),
        ("--ignore", [{"jsonPointers": ["/a"]}], "rule 1: has no kind"),
        ("--ignore", [deployment_rule(jsonPointer=["/a"])], "did you mean 'jsonPointers'?"),
        ("--ignore", [deployment_rule(jsonPointers="/a")], "must be a list of strings"),
        ("--ignore", [deployment_rule(jsonPointers=["spec.a"])], "is not a JSON pointer"),
        ("--ignore", [deployment_rule(jqPathExpressions=[".a["])], "is not valid jq"),
        ("--app", DEPLOYMENT, "holds no Argo CD Application"),
        ("--argocd-cm", DEPLOYMENT, "holds no ConfigMap named argocd-cm"),
        ("--argocd-cm", argocd_cm({"resource.customizations": "a: ["}), "not valid YAML"),
    ],
)
def test_bad_files(save, flag, document, cause):
    arguments = [save(DEPLOYMENT), flag, save(document)] if flag else [save(document)]
    result = in_process("diff", *arguments, "--live", save(DEPLOYMENT))
    assert (result.code, result.out, result.err.count("\n")) == (2, "", 1)
    assert cause in result.err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("", "give manifests"),
        ("absent.yaml", "absent.yaml: cannot be read"),
        ("- --live -", "only once"),
        ("x --live y --mode server-side", "cannot be used with --live"),
        ("--app x --mode three-way", "--mode needs manifests"),
        ("--app x", "no cluster is configured"),
    ],
)
def test_bad_usage(arguments, cause):
    result = in_process("diff", *arguments.split())
    assert (result.code, result.err.count("\n")) == (2, 1)
    assert cause in result.err


def test_the_manual_shows_real_output(monkeypatch):
    monkeypatch.chdir(ROOT)
    text = (ROOT / "docs" / "diff.md").read_text()
    sessions = re.findall(r"```console\n\$ drift-reporter (.*?)\n(.*?)```", text, re.DOTALL)
    assert sessions
    for command, output in sessions:
        assert in_process(*shlex.split(command)).out == output
