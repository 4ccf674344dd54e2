"""A mutating admission webhook on loopback, for objects that carry one label."""

import base64
import contextlib
import json
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.tools import wait_until

LABEL = "diff.example.test/webhook"
_CONFIGURATIONS = "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations"


@contextlib.contextmanager
def mutating_webhook(cluster, name, review):
    """`review` gets each object labelled with `name`, and returns a JSON patch or a refusal."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            found = request["request"]["object"]
            is_probe = found["metadata"].get("name") == "webhook-probe"
            answer = "the webhook is ready" if is_probe else review(found)
            response = {"uid": request["request"]["uid"], "allowed": isinstance(answer, list)}
            if isinstance(answer, str):
                response["status"] = {"message": answer}
            elif answer:
                patch = base64.b64encode(json.dumps(answer).encode()).decode()
                response |= {"patchType": "JSONPatch", "patch": patch}
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(request | {"request": None, "response": response}).encode())

        def log_message(self, *_):
            pass

    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(cluster.ca_file, cluster.ca_file.with_suffix(".key"))
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        cluster.call("POST", _CONFIGURATIONS, _configuration(cluster, name, server.server_port))
        try:
            probe = {"metadata": {"name": "webhook-probe", "labels": {LABEL: name}}}
            path = "/api/v1/namespaces/default/configmaps?dryRun=All"
            wait_until(lambda: b"is ready" in cluster.request("POST", path, probe).data)
            yield
        finally:
            cluster.call("DELETE", f"{_CONFIGURATIONS}/{name}")
            server.shutdown()


def _configuration(cluster, name, port):
    everything = dict.fromkeys(("apiGroups", "apiVersions", "resources"), ("*",))
    webhook = {
        "name": f"{name}.example.test",
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
        "objectSelector": {"matchLabels": {LABEL: name}},
        "rules": [everything | {"operations": ["CREATE", "UPDATE"]}],
        "clientConfig": {
            "url": f"https://127.0.0.1:{port}/",
            "caBundle": base64.b64encode(cluster.ca_file.read_bytes()).decode(),
        },
    }
    return {"metadata": {"name": name}, "webhooks": [webhook]}
