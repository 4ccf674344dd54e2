"""One oversized object costs only itself, and many files cannot add up to a crash."""

import json
import sys

import pytest
import yaml

from tests.support.objects import blocked_app, release, suspended

DEPTH = 1100
SLOT = "deep-values"
FLOW = '{"a":' * DEPTH + '"CANARY"' + "}" * DEPTH
BLOCK = "".join(f"\n{' ' * (n + 4)}a:" for n in range(DEPTH)) + " CANARY"
DEEP = release("deep", spec={"values": SLOT}, metadata={"labels": {"team": "shop"}})
ESTATE = [suspended("before"), DEEP, release("after", spec={"suspend": True})]
DUMPS = {
    "a JSON list": json.dumps({"kind": "List", "items": ESTATE}).replace(f'"{SLOT}"', FLOW),
    "JSON Lines": "\n".join(map(json.dumps, ESTATE)).replace(f'"{SLOT}"', FLOW),
    "block YAML": yaml.safe_dump_all(ESTATE).replace(f" {SLOT}", BLOCK),
    "flow YAML": yaml.safe_dump(ESTATE).replace(SLOT, FLOW),
}


def states(rows):
    return {name: row["state"] for name, row in rows.items()}


@pytest.mark.parametrize("content", DUMPS.values(), ids=DUMPS)
def test_a_deeply_nested_release_in_a_file_is_one_unknown(world, content):
    (world.folder / "input").write_text(content)
    world.source_flags = ["--from-file", world.folder / "input"]
    rows = world.scan()
    assert states(rows) == {"before": "blocked", "deep": "unknown", "after": "blocked"}
    assert "nested too deeply" in rows["deep"]["detail"]


def test_a_deeply_nested_release_on_the_server_is_one_unknown(live, cluster, hook):
    cluster.create(*(release(name, spec={"suspend": True}) for name in ("a", "z")), release("deep"))
    path = cluster.path_of("HelmRelease", DEEP["metadata"]["namespace"], "deep")
    headers = {"Authorization": f"Bearer {cluster.admin_token}"}
    headers["Content-Type"] = "application/merge-patch+json"
    body = f'{{"spec": {{"suspend": true, "values": {FLOW}}}}}'
    assert cluster.http.request("PATCH", cluster.url + path, body, headers=headers).status == 200
    # Later Pythons let the parser go deeper, and the release is then judged like any other.
    expected = "unknown" if sys.version_info < (3, 12) else "blocked"
    assert states(live.scan()) == {"a": "blocked", "deep": expected, "z": "blocked"}
    live.run()
    live.run()
    assert {("blocked", "a"), ("blocked", "z")} <= set(hook.news())


def test_the_alias_limit_counts_across_files(world):
    folder = world.folder / "input"
    folder.mkdir()
    world.source_flags = ["--from-file", folder]
    # Each file expands to 40 MiB, which is within the limit.
    aliases = f"text: &a {'x' * 40_960}\nmany: [{', '.join(['*a'] * 1024)}]\n"
    (folder / "a.yaml").write_text(yaml.safe_dump(blocked_app("a")) + aliases)
    assert list(world.scan()) == ["a"]
    (folder / "b.yaml").write_text(yaml.safe_dump(blocked_app("b")) + aliases)
    error = world.call("scan", code=2).err
    assert "b.yaml:" in error
    assert "aliases expand past the limit of 64 MiB" in error
