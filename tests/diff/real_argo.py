"""What the tests against a real Argo CD share."""

import json

from tests.diff.support import as_list
from tests.support.command import in_process
from tests.support.tools import wait_until

WAYS = {"client": [], "server": ["ServerSideApply=true"]}


def create_app(argo, name, way, **spec):
    argo.create_app(name, syncPolicy={"syncOptions": WAYS[way]}, **spec)
    account = {"metadata": {"name": "default"}}
    argo.cluster.call("POST", f"/api/v1/namespaces/{name}/serviceaccounts", account)


def verdicts(argo, name):
    return {found["name"]: found.get("status") for found in argo.app(name)["status"]["resources"]}


def wait_for_verdicts(argo, name, verdict):
    wait_until(lambda: argo.refresh(name) or set(verdicts(argo, name).values()) == {verdict})


def catch_up(argo, *names):
    """Refresh until Argo CD's cache of the cluster has settled, which takes it a moment."""
    seen = None
    while True:
        argo.refresh(*names)
        before, seen = seen, [verdicts(argo, name) for name in names]
        if seen == before:
            return


def run(argo, command, name, manifests=None, *flags, with_status=True):
    """Without its status, the app cannot tell the command what Argo CD thinks."""
    app_file, manifest_file = argo.folder / "app.json", argo.folder / "manifests.json"
    app_file.write_text(json.dumps(argo.app(name) | ({} if with_status else {"status": {}})))
    manifest_file.write_text(as_list(manifests or []))
    files = [manifest_file] if manifests else []
    source = ["--app", app_file, "--argocd-cm", "--kubeconfig", argo.cluster.kubeconfig]
    return in_process(command, *files, *source, "-ojson", *flags)
