"""The reporter's real ServiceAccount, with the RBAC files that are shipped."""

from tests.support.control_plane import RESOURCES
from tests.support.tools import ROOT, wait_until

NAMESPACE = NAME = "drift-reporter"
CONFIGMAPS = f"/api/v1/namespaces/{NAMESPACE}/configmaps"
STATE_PATH = f"{CONFIGMAPS}/drift-reporter-state"
STATE_URL = f"configmap://{NAMESPACE}/drift-reporter-state"
_PROBED_KIND = {"gitops": "HelmRelease", "sources": "Bucket", "deep": "AppProject"}


class ReporterAccount:
    def __init__(self, plane):
        self._plane = plane
        plane.ensure_namespace(NAMESPACE)
        accounts = f"/api/v1/namespaces/{NAMESPACE}/serviceaccounts"
        plane.request("POST", accounts, {"metadata": {"name": NAME}})
        self.token = plane.service_account_token(NAMESPACE, NAME)
        self.kubeconfig = plane.write_kubeconfig("reporter", self.token)
        plane.kubectl("apply", "-f", ROOT / "deploy/rbac-state.yaml")
        self.grant("gitops")

    def empty_state(self):
        self._plane.request("DELETE", STATE_PATH)
        self._plane.call("POST", CONFIGMAPS, {"metadata": {"name": "drift-reporter-state"}})

    def _can_list(self, add_on):
        api_version, plural = RESOURCES[_PROBED_KIND[add_on]]
        return (
            self._plane.request("GET", f"/apis/{api_version}/{plural}", token=self.token).status
            == 200
        )

    def grant(self, add_on):
        if not self._can_list(add_on):
            self._plane.kubectl("apply", "-f", ROOT / f"deploy/rbac-{add_on}.yaml")
            wait_until(lambda: self._can_list(add_on))

    def revoke(self, add_on):
        bindings = "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings"
        self._plane.request("DELETE", f"{bindings}/drift-reporter-{add_on}")
        wait_until(lambda: not self._can_list(add_on))
