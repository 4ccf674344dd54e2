import json
import time

import pytest
import yaml

from reporter.documents.manifests import Manifests
from reporter.documents.text import Text
from reporter.rules.times import DAY
from tests.support.command import as_process, in_process
from tests.support.objects import NOW, app, blocked_app, failing, merged, suspended

ESTATE = [
    app("a", "OutOfSync", at=NOW - DAY, status={"sync": {"revision": "0123456"}}),
    blocked_app("123", status={"sync": {"revision": "1" * 40}}),
    app("fine"),
    failing("k"),
]
LIST = {"apiVersion": "v1", "items": ESTATE, "kind": "List"}
STREAM = yaml.safe_dump_all(ESTATE)
FOREIGN = [
    {"apiVersion": "kustomize.config.k8s.io/v1beta1", "kind": "Kustomization", "resources": []},
    {"apiVersion": "app.k8s.io/v1beta1", "kind": "Application", "metadata": {"name": "not-ours"}},
    {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "s"}, "data": {"a": "CANARY"}},
]
BARE = [
    {key: value for key, value in one.items() if key not in ("kind", "apiVersion")}
    for one in ESTATE
]
TYPED = {"apiVersion": "argoproj.io/v1alpha1", "kind": "ApplicationList", "items": BARE[:3]}
FORMS = {
    "a YAML list": yaml.safe_dump(LIST),
    "a BOM": STREAM.encode("utf-8-sig"),
    "JSON with a BOM": json.dumps(LIST).encode("utf-8-sig"),
    "PowerShell": STREAM.replace("\n", "\r\n").encode("utf-16"),
    "JSON from PowerShell": json.dumps(LIST, indent=4).replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 with no mark": STREAM.encode("utf-16-be"),
    "a typed list": json.dumps(TYPED) + json.dumps(ESTATE[3]),
    "from argocd app list": yaml.safe_dump([*BARE[:3], ESTATE[3]]),
    "UTF-32": STREAM.encode("utf-32"),
    "joined with cat": b"".join(f"---\n{yaml.safe_dump(x)}".encode("utf-8-sig") for x in ESTATE),
    "a bare array": json.dumps(ESTATE),
    "a YAML array": yaml.safe_dump(ESTATE),
    "empty documents": "---\n# nothing\n---\n" + STREAM + "---\n...\n",
    "JSON Lines": "\n".join(map(json.dumps, ESTATE)),
    "concatenated JSON": "".join(json.dumps(one, indent="\t") for one in ESTATE),
    "JSON between dashes": "\n---\n".join(map(json.dumps, ESTATE)),
    "flow YAML": yaml.safe_dump(ESTATE, default_flow_style=True),
    "nothing quoted": STREAM.replace("'", ""),
    "offsets and fractions": STREAM.replace("12:00:00Z", "14:00:00.123456789+02:00"),
    "times from PyYAML": yaml.safe_dump_all(
        yaml.safe_load_all(STREAM.replace("'2026", "2026").replace("Z'", "Z"))
    ),
    "numbers as text": json.dumps(
        [merged(one, {"metadata": {"generation": "3"}}) for one in ESTATE]
    ),
    "a non-breaking space in a message": "kind: Note\ntext: |\n  a:\u00a0b\n---\n" + STREAM,
    "other kinds": yaml.safe_dump_all(FOREIGN + ESTATE),
    "everything twice": yaml.safe_dump_all(ESTATE + ESTATE),
}


@pytest.fixture
def dump(world):
    def write(content):
        path = world.folder / "input.txt"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        world.source_flags = ["--from-file", path]

    return write


@pytest.mark.parametrize("content", FORMS.values(), ids=FORMS)
def test_every_form_gives_the_same_report(world, dump, content):
    dump(json.dumps(LIST))
    clean = world.call("scan")
    assert "OutOfSync 0123456, last synced 1d ago" in clean.out
    assert "argocd/123  OutOfSync 1111111" in clean.out
    dump(content)
    assert world.call("scan") == clean


def test_a_directory_and_standard_input(world):
    (world.folder / "in/.git").mkdir(parents=True)
    (world.folder / "in/.git/x.yaml").write_text("]")
    (world.folder / "in/notes.md").write_text("]")
    (world.folder / "in/a.YML").write_text(STREAM)
    piped = json.dumps(suspended("piped"))
    report = as_process("scan", "--from-file", world.folder / "in", "--from-file", "-", stdin=piped)
    assert "flux/k " in report.out
    assert "flux/piped" in report.out


def test_of_two_differing_copies_the_newer_counts(world, dump):
    old, new = (
        make("x", metadata={"resourceVersion": v}) for make, v in [(blocked_app, "9"), (app, "10")]
    )
    dump(json.dumps([new, old]))
    assert world.scan() == {}
    dump(json.dumps([app("x"), blocked_app("x")]))
    assert "Application/argocd/x appears twice" in world.call("scan").err


BOMB = "a0: &a0 [CANARY, CANARY]\n" + "".join(
    f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60)
)
MISTAKES = {
    "a table": (
        "NAMESPACE   NAME   SYNC STATUS\nargocd  CANARY  Synced\n",
        ":1: this is kubectl's table",
    ),
    "a duplicate key": ("kind: A\nspec:\n  a: 1\n  a: CANARY\n", ":4: duplicate key 'a'"),
    "joined without dashes": ("kind: A\nkind: B\n", ":2: duplicate key 'kind'; separate"),
    "a duplicate JSON key": ('{"items": [\n{"a": 1,\n"a": "CANARY"}]}', ":1: duplicate key 'a'"),
    "items twice": (json.dumps(LIST)[:-1] + ',\n"items": []}', ":1: duplicate key 'items'"),
    "one in JSON Lines": ('{"a": 1}\n{"b": 1, "b": "CANARY"}', ":2: duplicate key 'b'"),
    "deep, and cut in a string": ('{"a":' * 2000 + '"' + '\\"' * 50_000, "nested deeper"),
    "NaN": ('{"a": NaN}', "not valid JSON"),
    "a number after an object": ('{"a": 1}\n2', ":2: holds JSON that is not an object"),
    "cut JSON": (json.dumps(LIST, indent=1)[:-300], "truncated"),
    "a cut YAML list": (yaml.safe_dump(LIST)[:-300].rpartition("\n")[0], "truncated"),
    "with stderr": ("Warning: CANARY\n{}", ":1: starts with one of kubectl's messages"),
    "a tab": ("a:\n\tb: CANARY\n", ":2: not valid YAML: indented with a tab"),
    "a tag": ("a: !CANARY x\n", ":1: holds a custom YAML tag"),
    "an alias": ("a: *CANARY\n", ":1: an alias with no anchor"),
    "plain text": ("error CANARY from server\n", ":1: expected Kubernetes objects"),
    "Latin-1": ("a: 1\nb: é\n".encode("latin-1"), ":2: not UTF-8"),
    "binary": (b"ab\x01CANARY", "control character"),
    "deep YAML": ("a: " + "[" * 100_000, "nested deeper than the limit of 200"),
    "deep JSON": ('{"a":' * 100_000 + "1" + "}" * 100_000, "nested deeper"),
    "fairly deep JSON": ('{"a":' * 300 + "1" + "}" * 300, "nested deeper"),
    "an alias bomb": (BOMB, "aliases expand past the limit"),
}


@pytest.mark.parametrize(("content", "words"), MISTAKES.values(), ids=MISTAKES)
def test_a_bad_file_is_refused_quickly_with_its_line_and_cause(world, dump, content, words):
    dump(content)
    started = time.process_time()
    error = world.run(code=2).err
    assert time.process_time() - started < 2
    assert (error.count("\n"), "input.txt:" in error) == (1, True)
    assert words in error
    assert not world.state.exists()


def test_a_file_past_the_size_limit_is_not_even_read(world, dump):
    dump("")
    with (world.folder / "input.txt").open("wb") as sparse:
        sparse.truncate(2**30 + 1)
    assert "limit of 1024 MiB" in world.call("scan", code=2).err


@pytest.mark.parametrize(
    ("content", "code"),
    [
        ("", 2),
        ('{"kind": "Status", "code": 403}', 2),
        (json.dumps(BARE[3:]), 2),
        ("[]", 0),
        (yaml.safe_dump(LIST | {"items": []}), 0),
        (json.dumps(FOREIGN), 0),
    ],
)
def test_an_input_without_gitops_objects_says_so_and_recovers_nothing(
    world, hook, dump, content, code
):
    dump(STREAM)
    world.run()
    hook.take()
    dump(content)
    assert "no Argo CD or Flux object" in world.call("scan").err
    world.call("scan", "--fail-on", "stale", code=code)
    for _ in range(3):
        assert "no Argo CD or Flux object" in world.run(code=code, after=2 * DAY).err
    assert hook.news() == []


@pytest.mark.parametrize(
    "form",
    [
        yaml.safe_dump_all,
        lambda items: yaml.safe_dump(LIST | {"items": items}),
        lambda items: yaml.safe_dump(
            [merged(x, {"apiVersion": None, "kind": None}) for x in items]
        ),
    ],
    ids=["a stream", "a list", "argocd app list"],
)
def test_wherever_a_file_is_cut_that_is_no_mass_recovery(world, hook, dump, form):
    whole = form([blocked_app(name) for name in "abcd"])
    dump(whole)
    world.run()
    hook.take()
    stored = world.state.read_bytes()
    line_ends = [at + 1 for at, character in enumerate(whole) if character == "\n"]
    for length in [*line_ends[::2], *range(1, len(whole), 97)]:
        dump(whole[:length])
        assert in_process(*world.arguments("run")).code in (0, 2)
        assert sum(kind == "resolved" for kind, _ in hook.news()) <= 1, whole[:length]
        world.state.write_bytes(stored)


def test_objects_that_really_left_a_stream_close_at_the_second_run(world, hook, dump):
    dump(yaml.safe_dump_all(map(blocked_app, "abc")))
    world.run()
    hook.take()
    dump(yaml.safe_dump(blocked_app("a")))
    world.run()
    assert hook.news() == []
    world.run()
    assert hook.news() == [("resolved", "b"), ("resolved", "c")]


def test_manifests_are_read_as_kubectl_reads_them(control_plane):
    values = "[0644, 0o17, -0x1F, 0b11, 1_000, 1e3, 089, .5, y, N, off, ~, 1.2.3, 2026-06-01, '1']"
    text = f"apiVersion: a/v1\nkind: A\nmetadata: {{name: a}}\nspec:\n  on: {values}\n"
    theirs = control_plane.kubectl("label", "--local", "-f-", "a-", "-ojson", stdin=text).stdout
    [ours] = Manifests(Text("", text.encode()), like_kubectl=True)
    assert ours["spec"] == json.loads(theirs)["spec"]


def test_a_stream_that_stays_cut_is_warned_of_and_never_recovers_anything(world, hook, dump):
    whole = yaml.safe_dump_all(map(blocked_app, "abc"))
    dump(whole)
    world.run()
    hook.take()
    dump(whole[: len(whole) // 2].rpartition("\n")[0])
    for _ in range(3):
        assert "looks cut short" in world.run(after=2 * DAY).err
    assert hook.news() == []
