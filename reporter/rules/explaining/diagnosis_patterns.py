"""The controllers' wordings, as one ordered table.

A Go error is a chain, `outer: inner: cause`, and users' text sits inside its quotes or at its end.
So a message is read from the left, one link at a time, and is never searched. At each stage the
first pattern that matches right there wins, and leads to a diagnosis (capitalised) or to the stage
that reads the next link (lower case). An empty pattern passes on whatever is left.

To stay linear, no pattern may have two open-ended parts that can match the same text.
"""

# Where each wording comes from. "Reported" is output that users posted to the project's tracker.
APP = "argo-cd 3.4: controller/appcontroller.go, state.go, sync.go, cache/cache.go"
SPEC = "argo-cd 3.4: util/argo/argo.go, util/db/cluster.go"
APPSET = "argo-cd 3.4: applicationset/generators/git.go, services/repo_service.go"
REPO = "argo-cd 3.4: reposerver/repository, util/app/path/path.go"
TOOLS = "argo-cd 3.4: util/git, util/helm, util/oci, util/exec, util/versions"
ENGINE = "gitops-engine: pkg/sync/sync_context.go, pkg/diff"
KUSTOMIZE = "kustomize-controller 1.9: internal/controller/kustomization_controller.go"
RELEASE = "helm-controller 1.6: internal/controller, internal/reconcile, internal/loader"
SOURCE = "source-controller 1.9: internal/controller, internal/helm"
PKG = "fluxcd/pkg: ssa, git/gogit, http/fetch, kustomize, chartutil"
HELM = "Helm 3 and 4: pkg/action, pkg/kube, pkg/engine, pkg/getter, pkg/repo"
API = "Kubernetes: apimachinery pkg/api and pkg/util/validation, apiserver, controller-runtime"
GIT = "go-git 5: plumbing/transport; x/crypto/ssh"
OCI = "go-containerregistry: remote/transport/error.go; oras-go 2: remote/errcode/errors.go"
BINARY = "strings in kube-apiserver, kubectl, git, libcurl and ssh"
SEEN = "seen on running controllers"
REPORTED = "reported"
OURS = "sync_result_message, in diagnoses.py"

# Argo CD marks these two in a resource's fields, and has no wording of its own for them.
FAILED_HOOK = "(a hook failed)"
DEGRADED_RESOURCE = "(a resource degraded during the sync)"

# Go's %q escapes quotes, so this one cannot be closed from inside.
QUOTED = r'"(?:[^"\\]|\\.)*"'
TICKED = r"'[^'\n]*'"
HELM_ACTION = (
    r"Helm (?:install|upgrade|test|uninstall(?: remediation)?|rollback)"
    r" (?:failed for release \S+ with chart \S+"
    r"|(?:for|to previous) release \S+ with chart \S+ failed):"
)
HELM_HOOK = r"(?:failed (?:pre|post)-install|(?:pre|post)-(?:upgrade|rollback) hooks failed):"
WAIT = r"(?:timeout waiting for|failed early due to stalled resources):? \["

_END = r"(?:\s*$|\. Retrying attempt #| \(retried \d+ times\)|[;,]\S)"
_REVISIONS = r"(?:\[[^\]]*\]|\S*)"
_RPC = r"rpc error: code = \w+ desc ="
_REQUEST = rf"(?i:get|head|post|put|patch|delete) (?:{QUOTED}|https?://\S+):"
_NO_ANSWER = (
    r"(?:(?:dial|read|write|proxyconnect) tcp|(?:unexpected )?EOF\b|context deadline exceeded"
    r"|net/http: (?:TLS handshake timeout|request canceled|timeout awaiting)"
    r"|http2: client connection lost)"
)
_BAD_CERTIFICATE = r"(?:tls: failed to verify certificate|x509):"
_LINK = r"(?:[^:\n]|:(?! ))*"
_FORBIDDEN = rf"\S+ (?:{QUOTED} )?is forbidden:"
_FIELD = rf'(?:\[(?:(?:{QUOTED}|[^"])*?, )?)?[^\s:"]+: '
_VALUE = rf'(?:Forbidden|Invalid value(?:: (?:{QUOTED}|[^":]|:(?! ))*)?): '
_EXITED = r"` failed exit status \d+:"
_NO_PATH = rf": app path (?:does not exist|is not a directory){_END}"
_WORKLOAD = r"(?:apps/\w+|batch/Job|argoproj\.io/Rollout|/Pod)/"

Row = tuple[str, str, str]
"""A pattern, what it leads to, and where it comes from."""

# fmt: off
PATTERNS: dict[str, tuple[Row, ...]] = {
    "argo": (
        (r"\(a hook failed\)$", "HookFailed", OURS),
        (r"\(a resource degraded during the sync\)$", "WorkloadNotReady", OURS),
        (rf"Failed last sync attempt to {_REVISIONS}:", "argo", APP),
        (r"(?:Comparison|InvalidSpec)Error:|Failed to load (?:target|live) state:", "argo", APP),
        (r"failed to (?:generate manifest|compare revisions) for source \d+ of \d+:", "rpc", APP),
        (r"failed to unmarshal manifests for source \d+ of \d+:", "RenderFailed", APP),
        (r"failed to connect to repo server:", "RepoServerUnreachable", APP),
        (r"error generating params from git:|error getting directories from repo:", "argo", APPSET),
        (r"error retrieving Git (?:files|Directories):", "rpc", APPSET),
        (r"rpc error:(?= code = )", "argo rpc", REPORTED),
        (rf"failed to get cluster (?:version for cluster|info for) {QUOTED}:", "argo", APP),
        (r"Failed to compare desired state to live state:|failed to calculate diff:", "argo", APP),
        (r"error calculating server side diff:|serverSideDiff error:", "argo", ENGINE),
        (r"error running server side apply in dryrun mode for resource \S+:", "api", ENGINE),
        (r"error synchronizing cache state :|failed to load openAPISchema:", "api", APP),
        (r"[Ff]ailed to get destination cluster:|Unable to get cluster:", "argo", APP),
        (rf"error getting cluster by (?:name|server) {QUOTED}:", "argo", SPEC),
        (r"there are no clusters with this name:", "ClusterNotFound", SPEC),
        (r"Application referencing project \S+ which does not exist", "ProjectNotFound", APP),
        (r"application repo [^\n]* is not permitted in project '", "ProjectDenied", SPEC),
        (r"application destination server '[^\n]*' do not match any of", "ProjectDenied", SPEC),
        (r"application '\S+ in namespace \S+ is not permitted to use", "ProjectDenied", SPEC),
        (r"(?:resource|namespace) \S* is not permitted in project ", "ProjectDenied", APP),
        (r"Target revision \S+ in Git is not signed", "VerificationFailed", APP),
        (r"Found (?:good )?signature made with ", "VerificationFailed", APP),
        (r"Could not verify commit signature on revision ", "VerificationFailed", APP),
        (r"Shared resource found:", "OwnedElsewhere", APP),
        (rf"Skipping sync attempt to {_REVISIONS}: auto-sync will wipe out", "EmptyRender", APP),
        (r"Namespace for \S+ [^\n]* is missing\.", "MissingNamespace", APP),
        (r"The Kubernetes API could not find ", "UnknownKind", SPEC),
        (rf"waiting for healthy state of {_WORKLOAD}", "WorkloadNotReady", ENGINE),
        (r"one or more objects failed to apply(?: \(dry run\))?, reason:", "argo", ENGINE),
        (r"one or more synchronization tasks [a-z ]+, reason:", "argo", SEEN),
        (rf"cluster {QUOTED} not found", "ClusterNotFound", SPEC),
        (r"", "api", ENGINE),
    ),
    # A gRPC status with no framing: from the cluster list, or from repo-server in old versions.
    "argo rpc": (
        (rf"code = NotFound desc = cluster {QUOTED} not found", "ClusterNotFound", SPEC),
        (r"code = Unavailable desc =", "unavailable", REPORTED),
        (r"code = \w+ desc =", "repo-server", REPORTED),
    ),
    "rpc": (
        (r"rpc error: code = Unavailable desc =", "unavailable", SEEN),
        (_RPC, "repo-server", SEEN),
    ),
    # A plugin that is down is Unavailable too, but then repo-server itself has answered.
    "unavailable": (
        (r"connection error:|all SubConns are in ", "RepoServerUnreachable", SEEN),
        (r"name resolver error|dns: |error reading from server", "RepoServerUnreachable", BINARY),
        (r"", "repo-server", REPO),
    ),
    "repo-server": (
        (rf"CMP processing failed for application {QUOTED}:", "PluginFailed", REPO),
        (r"plugin sidecar failed\. ", "PluginFailed", REPO),
        # The one wording that starts with the user's text.
        (rf"{_LINK}{_NO_PATH}", "PathNotFound", REPO),
        (rf"{_RPC}|Manifest generation error \(cached\):", "repo-server", REPO),
        (r"unable to resolve git revision \S*:", "repo-server", REPO),
        (rf"failed to resolve revision {QUOTED}:|unable to get tags:", "repo-server", REPO),
        (r"failed to initialize repository resources:", "repo-server", REPO),
        (r"Failed to (?:fetch default|(?:fetch|checkout) revision \S+):", "repo-server", REPO),
        (r"failed to list refs:", "host", TOOLS),
        (r"unable to resolve '[^\n]*' to a commit SHA", "RevisionNotFound", TOOLS),
        (r"no version for constraints: version matching ", "RevisionNotFound", TOOLS),
        (r"invalid revision: version matching constraint not found", "ChartNotFound", REPO),
        (r"cannot get digest for revision \S+:|error fetching tags:", "host", TOOLS),
        (r"error (?:fetching|pulling OCI) chart:|failed running helm:", "repo-server", TOOLS),
        (r"failed to (?:fetch|pull OCI) chart:", "repo-server", TOOLS),
        (r"error logging into OCI registry:|failed to login to registry:", "repo-server", TOOLS),
        (r"failed to execute helm template command:", "repo-server", TOOLS),
        (r"error building helm chart dependencies:", "repo-server", REPO),
        (r"failed to add (?:helm repository \S+|repository):", "repo-server", TOOLS),
        (rf"`git fetch [^`]*{_EXITED}", "git", TOOLS),
        (rf"`helm pull [^`]*{_EXITED}(?: Error:)?", "chart", TOOLS),
        (rf"`helm (?:registry login|repo add) [^`]*{_EXITED}(?: Error:)?", "host", TOOLS),
        (rf"`helm template .*?{_EXITED}", "helm template", TOOLS),
        (rf"`\S+ (?:build|edit) .*?{_EXITED}", "RenderFailed", SEEN),
        (r'Failed to (?:unmarshal|evaluate jsonnet|unmarshal generated json) "', "RenderFailed",
         REPO),
        (r"exceeded max combined manifest file size", "TooLarge", REPO),
        (r"helm repos [^\n]* are not permitted in project '", "ProjectDenied", REPO),
        (r"error loading repo index:", "host", TOOLS),
        (r"(?=authentication required|authorization failed|repository not found)", "host", GIT),
        # A path may hold ": " too. It comes last, since so may a server's reply.
        (rf"[^\n]*{_NO_PATH}", "PathNotFound", REPO),
        (r"", "host", TOOLS),
    ),
    "helm template": (
        (r"Error: values don't meet the specifications of the schema", "InvalidValues", HELM),
        (r"", "RenderFailed", TOOLS),
    ),
    "git": (
        (r"(?:remote|Warning): [^\n]*\n", "git", BINARY),
        (r"fatal: (?:Authentication failed for|could not read Username)", "SourceAuth", BINARY),
        (r"\S+: Permission denied \(publickey", "SourceAuth", REPORTED),
        (r"fatal: repository '\S+ not found", "RepositoryNotFound", BINARY),
        (r"fatal: couldn't find remote ref ", "RevisionNotFound", BINARY),
        (r"fatal: remote error: upload-pack: not our ref ", "RevisionNotFound", BINARY),
        (r"kex_exchange_identification:|ssh: connect to host ", "SourceUnreachable", REPORTED),
        (rf"fatal: unable to access {TICKED}:", "curl", BINARY),
    ),
    "curl": (
        (r"The requested URL returned error:", "status", BINARY),
        (r"Failed to connect to |Could not resolve host", "SourceUnreachable", BINARY),
        (r"SSL certificate problem|server certificate verif", "UntrustedCertificate", BINARY),
    ),
    "flux": (
        (r"(?:HelmChart|OCIRepository) '\S+ is not ready:", "flux", RELEASE),
        # A failed test reads like a failed rollout, and its reason says it better.
        (rf"(?!Helm test ){HELM_ACTION}", "helm", RELEASE),
        (r"Could not determine release state:", "helm", RELEASE),
        (r"(?:failed to download archive|Could not load chart):", "download", PKG),
        (r"kustomization path not found:", "PathNotFound", KUSTOMIZE),
        (r"kustomize build failed:|failed to decode Kubernetes ", "RenderFailed", KUSTOMIZE),
        (r"decryption failed for '|error decrypting sources:", "DecryptionFailed", KUSTOMIZE),
        (r"[A-Z]\w*/\S+ is SOPS encrypted, configuring decryption", "DecryptionFailed", KUSTOMIZE),
        (rf"post build failed for {TICKED}:", "substitution", KUSTOMIZE),
        (r"health check failed after \S+:", "flux", KUSTOMIZE),
        (WAIT, "WorkloadNotReady", PKG),
        (r"can't access '\S+ cross-namespace references have been", "Forbidden", KUSTOMIZE),
        (r"could not resolve (?:\w+ ){1,2}chart values reference"
         rf" {TICKED}(?: with key {TICKED})?:", "reference", PKG),
        (rf"could not get KubeConfig secret {TICKED}:", "reference", RELEASE),
        (rf"failed to get (?:STS )?secret {TICKED}:|public keys secret error:", "reference",
         SOURCE),
        (r"(?:could not get Source object|failed to get source):", "reference", SOURCE),
        (rf"(?:dependency {TICKED} not found|unable to get {TICKED} dependency):", "reference",
         KUSTOMIZE),
        (r"failed to build kube client:", "api", KUSTOMIZE),
        (r"failed to checkout and determine revision:", "checkout", SOURCE),
        (r"failed to fetch Helm repository index:", "host", SOURCE),
        (r"failed to determine artifact digest:", "host", SOURCE),
        (rf"failed to (?:pull artifact from|determine the artifact tag for) {TICKED}:", "host",
         SOURCE),
        (rf"failed to confirm existence of {TICKED} bucket:", "host", SOURCE),
        (rf"(?:indexation of objects|fetch) from bucket {TICKED} failed:", "host", SOURCE),
        (rf"bucket {TICKED} not found", "RepositoryNotFound", SOURCE),
        (r"failed to get credential(?: from \S+)?:", "SourceAuth", SOURCE),
        (r"invalid chart reference:|chart pull error:", "chart", SOURCE),
        (r"values files merge error:", "InvalidValues", SOURCE),
        (r"signature verification of (?:commit|tag) '", "VerificationFailed", SOURCE),
        (r"cannot verify signature of tag '", "VerificationFailed", SOURCE),
        (r"failed to verify the signature using provider '", "VerificationFailed", SOURCE),
        (r"chart verification error:", "VerificationFailed", SOURCE),
        (r"[A-Z]\w*/\S+ namespace not specified:", "MissingNamespace", PKG),
        (rf"[A-Z]\w*/{_LINK} (?:dry-run failed(?: \(\w+\))?|apply failed|not found):", "api", PKG),
        (r"[A-Z]\w*/\S+ dry-run failed, (?:reason: \w+, )?error:", "api", REPORTED),
        (r"", "reference", SEEN),
    ),
    "download": (
        (r"GET \S+ giving up after \d+ attempt\(s\):", "download", SEEN),
        (rf"{_REQUEST} {_NO_ANSWER}", "SourceControllerUnreachable", SEEN),
    ),
    "substitution": (
        (r"envsubst error:|variable substitution failed:", "substitution", PKG),
        (r"variable not set \(strict mode\)", "MissingVariable", SEEN),
        (rf"substitute from {TICKED} error:", "reference", PKG),
        (r"", "RenderFailed", PKG),
    ),
    "reference": (
        (rf"(?i:secrets?|configmaps?|\S+\.fluxcd\.io) {QUOTED} not found", "MissingReference",
         SEEN),
        (r"key not found$", "MissingReference", PKG),
        (r"", "api", API),
    ),
    "checkout": (
        (rf"unable to (?:clone|list remote for) {TICKED}:", "host", PKG),
        (r"unable to clone: repository not found", "RepositoryNotFound", PKG),
        (rf"unable to resolve commit object for {TICKED}: object not found", "RevisionNotFound",
         PKG),
        (r"unable to resolve ref '\S+ to a specific commit", "RevisionNotFound", PKG),
        (r"", "host", PKG),
    ),
    "chart": (
        (r"chart pull error:|failed to get chart version for remote reference:", "chart", SOURCE),
        (rf"failed to download chart for remote reference:|failed to get {TICKED}:", "chart",
         SOURCE),
        (rf"could not (?:get|fetch) tags for {QUOTED}:", "chart", SOURCE),
        (rf"failed to perform {QUOTED} on source:", "chart", REPORTED),
        (r"no chart (?:name|version) found|no '\S+ chart with version ", "ChartNotFound", SEEN),
        (r"could not locate a version matching|unable to locate any tags", "ChartNotFound", SOURCE),
        (rf"chart {QUOTED} (?:version {QUOTED} )?not found in ", "ChartNotFound", SEEN),
        (r"\S+: not found|failed to fetch \S+ : 404\b", "ChartNotFound", REPORTED),
        (rf"{_REQUEST} response status code 404\b", "ChartNotFound", OCI),
        (r"", "host", SOURCE),
    ),
    # What a Git, Helm, OCI or bucket host answered, if it did.
    "host": (
        (rf"{_REQUEST}|unexpected client error:|ssh: handshake failed:", "host", GIT),
        (r"failed to cache index to temporary file:|failed to get tags:", "host", SOURCE),
        (r"error making HTTP request:", "host", TOOLS),
        (rf"looks like {QUOTED} is not a valid chart repository or cannot be reached:", "host",
         HELM),
        (r"failed to authorize:|failed to fetch (?:anonymous|oauth) token:", "host", REPORTED),
        (_NO_ANSWER, "SourceUnreachable", SEEN),
        (_BAD_CERTIFICATE, "UntrustedCertificate", SEEN),
        (r"knownhosts: key (?:is unknown|mismatch|is revoked)", "UnknownHostKey", GIT),
        (r"authentication required|authorization failed", "SourceAuth", GIT),
        (r"ssh: unable to authenticate", "SourceAuth", GIT),
        (r"error creating SSH agent:", "SourceAuth", REPORTED),
        (r"repository not found", "RepositoryNotFound", GIT),
        (r"couldn't find remote ref |no match found for semver:", "RevisionNotFound", PKG),
        (r"(?:UNAUTHORIZED|DENIED)\b", "SourceAuth", OCI),
        (r"MANIFEST_UNKNOWN\b", "RevisionNotFound", OCI),
        (r"NAME_UNKNOWN\b", "RepositoryNotFound", OCI),
        (r"TOOMANYREQUESTS\b", "RateLimited", OCI),
        (r"(?:failed to fetch \S+ |failed to get index): 404\b", "RepositoryNotFound", SEEN),
        (r"(?:failed to fetch \S+ |failed to get index):", "status", HELM),
        (rf"unexpected requesting {QUOTED} status code:", "status", GIT),
        (r"(?:unexpected|response) status code|unexpected status:", "status", OCI),
        (r"unexpected status from \w+ request to \S+:", "status", REPORTED),
        (r"[^\s/]+/\S+: not found", "RevisionNotFound", REPORTED),
    ),
    "status": (
        (r"40[13]\b", "SourceAuth", SEEN),
        (r"429\b", "RateLimited", OCI),
        (r"5\d\d\b", "SourceUnreachable", SEEN),
    ),
    "helm": (
        (r"(?:execution|parse) error (?:at|in) \(|template: ", "RenderFailed", HELM),
        (r"\S+:\d+:\d+\n  executing ", "RenderFailed", HELM),
        (r"YAML parse error on |error while running post render ", "RenderFailed", HELM),
        (r"chart requires kubeVersion:", "RenderFailed", HELM),
        (r"values don't meet the specifications of the schema", "InvalidValues", HELM),
        (r"another operation \(install/upgrade/rollback\) is in progress", "ReleaseLocked", HELM),
        (HELM_HOOK, "hook", HELM),
        (r"[uU]nable to continue with (?:install|update):", "helm", HELM),
        (rf"\w+ {QUOTED} in namespace {QUOTED} exists and cannot be imported", "OwnedElsewhere",
         HELM),
        (r"unable to build kubernetes objects from (?:\w+ )?release manifest:", "api", HELM),
        (r"failed to (?:create resource|replace object|install CRD \S+):", "helm", HELM),
        (r"could not get information about the resource"
         rf"(?: \w+ {QUOTED} in namespace {QUOTED})?:", "api", HELM),
        (r"server-side apply failed for object \S+ \S+ Kind=\w+:", "api", HELM),
        (r"conflict occurred while applying object ", "OwnedElsewhere", HELM),
        (rf"cannot patch {QUOTED} with kind \w+:|\d+ errors? occurred:\s+\*", "api", HELM),
        (r"failed to retrieve last release from storage:|query: failed to query with labels:",
         "helm", SEEN),
        (r"create: failed to create:|cluster reachability check failed:", "helm", HELM),
        (r"[kK]ubernetes cluster unreachable:", "api", HELM),
        (r"could not get (?:server version|apiVersions) from Kubernetes:", "api", HELM),
        (WAIT, "WorkloadNotReady", SEEN),
        (r"resource (?:[A-Z]\w*/\S+ not ready\. status|not ready, name):", "WorkloadNotReady",
         HELM),
        (r"", "api", HELM),
    ),
    "hook": (
        (r"warning: Hook \S+ \S+ failed:", "helm", HELM),
        (r"unable to build kubernetes object for \S+ hook \S+:", "api", HELM),
        (r"", "HookFailed", HELM),
    ),
    # What the destination's API server answered, if it did.
    "api": (
        (rf"error when (?:creating|patching|replacing|deleting) {QUOTED}:", "api", SEEN),
        (rf"error validating (?:{QUOTED}|data):", "api", HELM),
        (r"\[?(?:ValidationError\(|apiVersion not set|kind not set)", "InvalidManifest", BINARY),
        (r"failed to get (?:server version|server groups|restmapping|API group resources):", "api",
         API),
        (r"unable to retrieve the complete list of server APIs: \S+:"
         r" (?:the server could not find the requested resource|no matches for )", "UnknownKind",
         API),
        (r"unable to retrieve the complete list of server APIs: \S+:", "api", API),
        (r"failed to discover server resources for group version \S+:", "api", SEEN),
        (rf"{_REQUEST} (?:{_NO_ANSWER}|{_BAD_CERTIFICATE})", "ClusterUnreachable", SEEN),
        (rf"{_REQUEST} getting credentials:", "ClusterAuth", BINARY),
        (r"the server has asked for the client to provide credentials", "ClusterAuth", API),
        (rf"Unauthorized{_END}", "ClusterAuth", API),
        (r"(?:Internal error occurred: )?failed calling webhook ", "WebhookUnreachable", API),
        (rf"admission webhook {QUOTED} denied the request", "PolicyDenied", API),
        (_FORBIDDEN, "forbidden", API),
        (rf"(?:The )?\S+ {QUOTED} is invalid:", "invalid", API),
        (rf"namespaces {QUOTED} not found", "MissingNamespace", API),
        (rf"resource mapping not found for name: {QUOTED} namespace: {QUOTED} from {QUOTED}:",
         "api", SEEN),
        (rf"unable to recognize {QUOTED}:|\[(?=resource mapping not found)", "api", HELM),
        (r'no matches for kind "', "UnknownKind", API),
        (r"failed to create typed patch object ", "InvalidManifest", API),
        (rf"\w+ in version {QUOTED} cannot be handled as a ", "InvalidManifest", API),
        (r"Request entity too large:", "TooLarge", API),
    ),
    "forbidden": (
        (rf"User {QUOTED} cannot ", "Forbidden", API),
        (rf"user {QUOTED} \(groups=[^\n]*\) is attempting to grant RBAC", "Forbidden", BINARY),
        (r"ValidatingAdmissionPolicy '|violates PodSecurity ", "PolicyDenied", API),
        (r"exceeded quota:", "QuotaExceeded", API),
        (r"unable to create new content in namespace \S+ because it is being terminated",
         "MissingNamespace", API),
    ),
    "invalid": (
        (r"ValidatingAdmissionPolicy '", "PolicyDenied", API),
        (r"(?:metadata\.annotations|data|\[\])?:? ?Too long:", "TooLarge", SEEN),
        (rf"{_FIELD}{_VALUE}(?:field is immutable|spec is immutable after creation)",
         "ImmutableField", SEEN),
        (rf"{_FIELD}{_VALUE}(?:updates to statefulset spec|may not change once set)",
         "ImmutableField", BINARY),
        (rf"{_FIELD}{_VALUE}(?:cannot change roleRef|pod updates may not change)",
         "ImmutableField", BINARY),
        (r"", "InvalidManifest", API),
    ),
}
# fmt: on
