"""One installed reporter, and what can be asked of it."""

import itertools
import json

from tests.deploy.pods import LocalPod, pod_of_new_job
from tests.deploy.rendering import CHART, helm
from tests.support.command import finish

NAME = "drift-reporter"
CONTROLLERS = "cronjob,job,deployment,replicaset,serviceaccount,serviceaccount-token"
_job_numbers = itertools.count()


def start_controllers(plane):
    plane.spawn(
        "kube-controller-manager",
        f"--kubeconfig={plane.kubeconfig}",
        f"--root-ca-file={plane.ca_file}",
        f"--service-account-private-key-file={plane.signing_key}",
        f"--controllers={CONTROLLERS},root-ca-cert-publisher",
        "--leader-elect=false",
        "--secure-port=0",
    )


def restricted_namespace(plane, name):
    metadata = {"name": name, "labels": {"pod-security.kubernetes.io/enforce": "restricted"}}
    plane.call("POST", "/api/v1/namespaces", {"metadata": metadata})


class Installation:
    def __init__(self, plane, namespace):
        self.plane = plane
        self.namespace = namespace
        self.api = f"/api/v1/namespaces/{namespace}"
        self.state_path = f"{self.api}/configmaps/{NAME}-state"

    def helm(self, *arguments, values=None):
        where = [f"--kubeconfig={self.plane.kubeconfig}", f"--namespace={self.namespace}"]
        return helm(*arguments, *where, values=values)

    def install_chart(self, **values):
        self.helm("install", NAME, CHART, values={"cluster": "prod-eu"} | values)

    def create_secret(self, name, **data):
        body = {"metadata": {"name": name}, "stringData": data}
        self.plane.call("POST", f"{self.api}/secrets", body)

    def local(self, pod):
        return LocalPod(self.plane, pod, self.plane.folder / "pods" / pod["metadata"]["uid"])

    def new_pod(self, cronjob=NAME):
        job = f"manual-{next(_job_numbers)}"
        return self.local(pod_of_new_job(self.plane, self.namespace, cronjob, job))

    def run(self, pod=None):
        result = finish((pod or self.new_pod()).start())
        assert result.code == 0, result.out + result.err
        assert "CANARY" not in result.out + result.err
        return result

    def state(self):
        return self.plane.call("GET", self.state_path).get("binaryData", {}).get("state")

    def grants(self, token, namespace):
        """What the token may do there, beyond what every signed-in user may."""
        path = "/apis/authorization.k8s.io/v1/selfsubjectrulesreviews"
        review = self.plane.call("POST", path, {"spec": {"namespace": namespace}}, token=token)
        assert not review["status"]["incomplete"], json.dumps(review)
        return {
            (verb, resource, *rule.get("resourceNames", ()))
            for rule in review["status"]["resourceRules"]
            for verb, resource in itertools.product(rule["verbs"], rule["resources"])
            if not resource.startswith("selfsubject")
        }
