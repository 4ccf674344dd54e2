"""The controllers' wordings, as one ordered table.

A Go error is a chain, `outer: inner: cause`, and users' text sits inside its quotes or at its end.
So a message is read from the left, one link at a time, and is never searched. At each stage the
first row with a pattern that matches right there wins. It leads to a diagnosis (capitalised), to
the stage that reads the next link (lower case) or to None. An empty pattern passes on what is left.
A link that no row knows ends the reading, unless `PASSED_OVER` lets it be skipped.

To stay linear, no pattern may have two open-ended parts that can match the same text.

The wordings are those of Argo CD 2 and 3, Flux 2, Helm 3 and 4 and the API server, and of what
they fetch with: git, curl, ssh, go-git, libgit2, oras, containerd, go-containerregistry and minio.
"""

# Argo CD marks these two in a resource's fields, and has no wording of its own for them.
FAILED_HOOK = "(a hook failed)"
DEGRADED_RESOURCE = "(a resource degraded during the sync)"

# Go's %q escapes quotes, so this one cannot be closed from inside.
QUOTED = r'"(?:[^"\\]|\\.)*"'
TICKED = r"'[^'\n]*'"
HELM_ACTION = (
    r"Helm (?:install|upgrade|test|uninstall(?: remediation)?|rollback)"
    r" (?:failed(?: for release \S+ with chart \S+)?"
    r"|(?:for|to previous) release \S+ with chart \S+ failed):"
)
HELM_HOOK = r"(?:failed (?:pre|post)-install|(?:pre|post)-(?:upgrade|rollback) hooks failed):"
WAIT = r"(?:timeout waiting for|failed early due to stalled resources):? \["

_END = r"(?:\s*$|\. Retrying attempt #| \(retried \d+ times\)|[;,]\S)"
_REVISIONS = r"(?:\[[^\]]*\]|\S*)"
_REQUEST = rf"(?i:get|head|post|put|patch|delete) (?:{QUOTED}|https?://\S+):"
_NO_ANSWER = (
    r"(?:(?:dial|read|write|proxyconnect) tcp|(?:unexpected )?EOF\b|context deadline exceeded"
    r"|net/http: (?:TLS handshake timeout|request canceled|timeout awaiting)|i/o timeout"
    r"|http2: (?:client connection lost|server sent GOAWAY|timeout awaiting)|stream error:)"
)
_BAD_CERTIFICATE = r"(?:tls: failed to verify certificate|x509):"
_REDIS = (
    r"(?:NOAUTH|WRONGPASS|NOREPLICAS|READONLY|MISCONF|LOADING|MASTERDOWN|ERR AUTH|OOM command) "
    r"|redis: |(?:dial|read|write) tcp \S+:2?6379:"
    r"|dial tcp: lookup (?:[\w-]{0,63}redis|\S+\.cache\.amazonaws\.com)"
)
_LINK = r"(?:[^:\n]|:(?! ))*"
_FIELD = rf'(?:\[(?:(?:{QUOTED}|[^"])*?, )?)?[^\s:"]+: '
_VALUE = rf'(?:Forbidden|Invalid value(?:: (?:{QUOTED}|[^":]|:(?! ))*)?): '
_EXITED = r"exit status \d+:(?:\s(?:WARNING|level=|\w+\.go:)[^\n]*(?=\n))*(?:\sError:)?"
_NO_PATH = rf": app path (?:does not exist|is not a directory){_END}"
_NO_RESOURCE = r"the server could not find the requested resource"
_BAD_VALUES = r"values don't meet the specifications of the schema"
_BAD_YAML = r"error (?:converting YAML to JSON|unmarshaling JSON):"
_CHART_TOO_LARGE = rf"decompressed chart (?:file {QUOTED} )?is larger than|size of chart '"

FALLBACKS = {"diff": "DiffFailed", "hook": "HookFailed"}
"""What is sure once a stage is reached, if the rest of the message tells no more."""

# Most links only say what was being attempted, and every release words some of them anew.
_ATTEMPT = (
    r"(?:[Ff]ailed to|[Uu]nable to|[Cc]ould not|[Cc]annot|[Ee]rror (?:while |during |in )?\w+ing) "
    rf'(?:{QUOTED}|[^:"\n]|:(?! )){{0,300}}: '
)
# These causes mean something only if we know what was attempted.
_VAGUE = r"(?:unexpected )?EOF|context |i/o timeout|timed out |client rate limiter|open |l?stat "
_OF_ANY_SERVER = (
    rf"{_REQUEST}|{_NO_ANSWER}|{_BAD_CERTIFICATE}|Unauthorized|the server |getting credentials"
)
_OF_A_KNOWN_SERVER = rf"{_ATTEMPT}(?!{_VAGUE})"
_OF_AN_UNKNOWN_SERVER = rf"{_ATTEMPT}(?!{_VAGUE}|{_OF_ANY_SERVER})"

PASSED_OVER = {
    **dict.fromkeys(("repo-server", "refs", "host", "chart", "cluster"), _OF_A_KNOWN_SERVER),
    **dict.fromkeys(("argo", "flux", "wait", "helm", "reference", "api"), _OF_AN_UNKNOWN_SERVER),
}
"""By stage, the unknown links that may be skipped. Only the first stages know who was called."""

# fmt: off
PATTERNS: dict[str, list[tuple[str | None, *tuple[str, ...]]]] = {
    "argo": [
        ("HookFailed", r"\(a hook failed\)$|P\w+Delete hook\(s\) failed"),
        ("WorkloadNotReady", r"\(a resource degraded during the sync\)$",
         r"waiting for healthy state of (?:apps/\w+|batch/Job|argoproj\.io/Rollout|/Pod)/"),
        # These say what Argo CD was doing, and not yet whose fault it is.
        ("argo", rf"Failed (?:last )?sync attempt to {_REVISIONS}:",
         r"(?:Comparison|InvalidSpec)Error:|application (?:destination )?spec is invalid:",
         r"Failed to (?:load|deduplicate|normalize) (?:target|live) state:",
         r"failed to (?:generate manifests?|compare revisions|evaluate revision changes)"
         r" for source \d+ of \d+:",
         r"failed to (?:update revision for paths|resolve revision|get managed objects):",
         r"one or more (?:objects|synchronization tasks) [a-z ()]+(?:, reason)?:",
         r"(?:[Ff]ailed to get|[Uu]nable to (?:get|find)) (?:destination )?(?:cluster|server):",
         rf"error getting (?:cluster by \w+|app project)(?: {QUOTED})?:",
         r"Failed to load application project:",
         r"error (?:generating params from git|getting directories from repo):",
         r"error (?:retrieving Git \w+|getting child parameters):",
         r"failed to get params for \w+ generator in the \w+ generator:",
         r"child generator returned an error on parameter generation:",
         r"repository not accessible:(?= rpc error)"),
        # The ApplicationSet controller calls Git hosts itself, and once ran git too.
        ("repo-server", r"(?=`git )"),
        ("host", r"error listing (?:repos|pull requests for \S+):",
         r"Error during fetching commitSHA:|repository not accessible:"),
        ("reference", r"error fetching secret \S+:"),
        ("kubectl", r"kubectl failed exit status \d+:"),
        ("rpc", r"rpc error: code ="),
        ("cluster", rf"failed to get cluster (?:version for cluster|info for) {QUOTED}:",
         r"error synchronizing cache state ?:|failed to initialize sync context:",
         r"(?=failed to (?:sync cluster|load initial state|load open ?(?:api|API)))"),
        ("diff", r"Failed to compare desired state to live state:",
         r"(?=failed to calculate diff:|error calculating [a-z ]*diff:)"),
        ("RepoServerUnreachable", r"failed to connect to repo server:"),
        ("RenderFailed", r"failed to unmarshal manifests for source \d+ of \d+:",
         rf"unable to parse file: {_BAD_YAML}"),
        ("EmptyRender", rf"Skipping sync attempt to {_REVISIONS}: auto-sync will wipe out"),
        ("ClusterNotFound", r"there are no clusters with this name:",
         rf"cluster (?:{QUOTED} not found|{TICKED} has not been configured)"),
        ("ProjectNotFound", r"[Aa]pplication referenc\w+ project \S+ which does not exist",
         rf"appprojects?\.argoproj\.io {QUOTED} not found"),
        ("ProjectDenied", r"application (?:repo|destination) [^\n]* is not permitted in project ",
         r"application destination server '[^\n]*' do not match any of",
         r"application '\S+ in namespace \S+ is not permitted to use",
         r"(?i:resource|namespace) \S* is not permitted in project "),
        ("NamespaceNotManaged", rf"[Nn]amespace {QUOTED} for \w+ {QUOTED} is not managed",
         rf"[Cc]luster level \w+ {QUOTED} can ?not be managed when in namespaced mode"),
        ("VerificationFailed", r"Target revision \S+ in Git is not signed|GIT/GPG: ",
         r"Found (?:good )?signature made with |Could not verify commit signature on revision "),
        ("OwnedElsewhere", r"Shared resource found:"),
        ("MissingNamespace", r"Namespace for \S+ [^\n]* is missing\."),
        ("UnknownKind", r"The Kubernetes API could not find "),
        ("api", r""),
    ],
    "diff": [
        ("diff", r"failed to calculate diff:|error calculating server side diff:",
         r"serverSideDiff error:"),
        ("api", r"error running server side apply in dryrun mode(?: for resource \S+)?:"),
    ],
    # The controller's call. An error of gRPC's own means that repo-server did not answer.
    "rpc": [
        ("ClusterNotFound", rf"NotFound desc = cluster {QUOTED} not found"),
        ("RepoServerUnreachable",
         r"(?:Unavailable|DeadlineExceeded) desc = (?:connection error:|all SubConns are in "
         r"|name resolver error|dns: |error reading from server|(?:closing )?transport "
         r"|(?:last connection|latest balancer) error|upstream connect error|no healthy upstream"
         r"|keepalive ping failed)"),
        ("RenderTimeout", r"DeadlineExceeded desc = (?:context |stream terminated|received )"),
        ("repo-server", r"\w+ desc ="),
    ],
    "repo-server": [
        ("PluginFailed", rf"CMP processing failed for application {QUOTED}:",
         r"plugin sidecar failed\. |[Cc]onfig management plugin |`(?:\S*/)?(?:ba)?sh -c ",
         r"could(?:n't| not) find (?:cmp-server )?plugin |error [a-z ]{1,24} cmp(?:-server)?:"),
        # The one wording that starts with the user's text.
        ("PathNotFound", rf"{_LINK}{_NO_PATH}"),
        ("repo-server", r"rpc error: code = \w+ desc =|Manifest generation error \(cached\):",
         rf"unable to resolve git revision \S*:|failed to resolve revision(?: {QUOTED})?:",
         r"unable to checkout git repo \S+ with revision \S+(?: pattern \S+)?:",
         r"failed to initialize repository resources:|unable to get tags:|invalid revision:",
         r"[Ff]ailed to (?:fetch default|(?:fetch|checkout) (?:revision \S+|FETCH_HEAD)):",
         r"failed to (?:checkout \S+|update submodules):|no version for constraints:",
         r"(?:error (?:fetching|pulling OCI)|failed to (?:fetch|pull OCI)) chart:",
         r"failed (?:running helm|to get command args to log|to execute helm template command):",
         r"error logging into OCI registry:|failed to login to registry(?: \S+)?:",
         r"(?:error building helm chart|failed to build(?: helm)?) dependencies:",
         r"failed to add (?:helm repository \S+|repository):"),
        ("refs", r"failed to list refs:"),
        ("host", r"cannot get digest for revision \S+:|error (?:fetching tags|loading repo index):",
         r"(?=authentication required|authorization failed|repository not found)",
         r"(?=could not refresh installation)"),
        ("SourceUnreachable", r"`git (?:fetch|submodule|lfs) [^`]*` failed timeout after "),
        ("git", rf"`git [^`]*` failed {_EXITED}"),
        ("chart", rf"`helm2? (?:pull|fetch|chart pull) [^`]*` failed {_EXITED}"),
        ("host", rf"`helm2? (?:registry login|repo add) [^`]*` failed {_EXITED}"),
        ("dependencies", rf"`helm2? dependency [^`]*` failed {_EXITED}"),
        ("template", rf"`helm2? template .*?` failed {_EXITED}"),
        ("RenderFailed", rf"`\S+ (?:build|edit) .*?` failed {_EXITED}"),
        # Argo CD runs no other program by itself.
        ("PluginFailed",
         r"`(?!(?:[^\s`]*/)?(?:git|helm2?|kustomize|ks|gpg)\b)[^`]*` failed exit status "),
        ("RenderTimeout", r"`[^`]*` failed timeout after |context deadline exceeded"),
        ("RevisionNotFound", r"[Uu]nable to resolve '[^\n]*' to a commit SHA",
         rf"(?:invalid revision {TICKED}: )?improper constraint:",
         r"version matching constraint '"),
        ("ChartNotFound", r"(?:version matching )?constraint not found in ",
         rf"chart {TICKED} not found in index"),
        ("PathNotFound", r"(?:error reading helm chart from [^:]+: )?open [^:]+/Chart\.yaml: no "),
        ("RenderFailed", r'Failed to (?:unmarshal|evaluate jsonnet|unmarshal generated json) "',
         rf"(?:failed to unmarshal manifest: )?{_BAD_YAML}|Object 'Kind' is missing"),
        ("TooLarge", r"exceeded max combined manifest file size",
         r"(?:grpc: )?(?:received|trying to send) message larger than max"),
        ("ProjectDenied", r"helm repos [^\n]* are not permitted in project '"),
        # A path may hold ": " too. It comes last, since so may a server's reply.
        ("PathNotFound", rf"[^\n]*{_NO_PATH}"),
        ("refs", r""),
    ],
    # repo-server asks Redis before it asks the host, and passes on either's error bare.
    "refs": [("CacheUnavailable", _REDIS), (None, r"EOF\b"), ("host", r"")],
    "template": [("InvalidValues", _BAD_VALUES), ("RenderFailed", r"")],
    "dependencies": [
        ("chart", r"could not (?:download|retrieve list of tags for repository|find) \S*:",
         rf"(?={_REQUEST}|failed to (?:fetch|authorize|do request|perform))"),
        ("ChartNotFound", r"can't get a valid version for "),
        ("RenderFailed", r""),
    ],
    "git": [
        ("git", r"(?:remote:|[Ww]arning:|hint:|From |Cloning into |Submodule )[^\n]*\n"),
        ("SourceAuth", r"fatal: (?:Authentication failed|could not read (?:Username|Password))",
         r'(?:\S+: )?Permission denied(?: \(|, please)|Load key "',
         r"ERROR: (?:Permission to \S+ denied|The \S+ organization has enabled or enforced SAML)"),
        ("UnknownHostKey", r"Host key verification failed|No \S+ host key is known for ",
         r"@+\s+@ +WARNING: (?:REMOTE HOST IDENTIFICATION|POSSIBLE DNS SPOOFING)"),
        ("RepositoryNotFound", r"fatal: repository '\S+ not found|ERROR: Repository not found",
         rf"fatal: {TICKED} does not appear to be a git repository",
         r"ERROR: The project you were looking for could not be found"),
        ("RevisionNotFound", r"fatal: (?:[Cc]ouldn't find remote ref |reference is not a tree)",
         r"fatal: (?:remote error: upload-pack: not our ref|unable to read tree) ",
         rf"error: (?:pathspec {TICKED} did not match|Server does not allow request for unadv)"),
        ("SourceUnreachable", r"(?:kex|ssh)_exchange_identification:|error: RPC failed; curl ",
         r"ssh: (?:connect to host|Could not resolve hostname) |fatal: early EOF",
         r"Connection (?:closed by|reset by|timed out|to \S+ closed by)",
         r"fetch-pack: unexpected disconnect|fatal: [Tt]he remote end hung up",
         r"fatal: unable to (?:connect to|look up) |Timeout, server \S+ not responding"),
        ("status", r"error: RPC failed; HTTP"),
        ("curl", rf"fatal: unable to access {TICKED}:"),
    ],
    "curl": [
        ("status", r"The requested URL returned error:"),
        ("UntrustedCertificate", r"SSL certificate |SSL: |server (?:certificate )?verification"),
        ("SourceUnreachable", r"Failed (?:to )?connect to |Could not resolve |Empty reply from",
         r"(?:Operation|Connection|Resolving) timed out|(?:Recv|Send) failure|GnuTLS recv error",
         r"gnutls_handshake\(\) failed|OpenSSL SSL_(?:connect|read)|SSL connection timeout",
         r"CONNECT tunnel failed|Received HTTP code \d+ from proxy"),
    ],
    "flux": [
        ("flux", r"(?:HelmChart|OCIRepository|ExternalArtifact) '\S+ is not ready:",
         r"reconciliation failed:|unknown build error:"),
        # A failed test or uninstall reads like a failed rollout, and its reason says it better.
        (None, r"Helm test "),
        ("helm", rf"(?=Helm uninstall ){HELM_ACTION}|Could not determine release state:"),
        ("wait", HELM_ACTION, r"[Hh]ealth check failed after \S+[:,]", rf"(?={WAIT})"),
        ("WorkloadNotReady", r"Health check (?:failed|timed out) for "),
        ("download", r"failed to download (?:archive|artifact)(?: from \S+)?(?:, error)?:",
         r'Could not load chart:|(?=(?i:get) "?http://source-controller\b)'),
        ("PathNotFound", r"kustomization path not found:"),
        ("RenderFailed", r"kustomize (?:build|create) failed:|accumulating resources:",
         r"failed to decode Kubernetes ",
         # Decryption is the first to walk the tree, and so to meet its faults.
         r"error decrypting (?:env )?sources: (?:[a-z ]{1,24} kustomization file|lstat |open )"),
        ("DecryptionFailed", r"decryption failed for '|error decrypting (?:env )?sources:",
         r"[A-Z]\w*/\S+ is SOPS encryp?ted, configuring decryption",
         rf"failed to import {TICKED} data from \w+ decryption Secret",
         r"failed to decrypt |cannot get sops data key"),
        ("substitution", rf"(?:post build|var substitution) failed for {TICKED}:"),
        ("Forbidden", r"can't access '\S+ cross-namespace references have been"),
        ("MissingReference", rf"Source {TICKED} not found|could not find (?:Secret|ConfigMap) '",
         rf"missing key {TICKED} in (?:Secret|ConfigMap) '"),
        ("reference",
         rf"could not resolve (?:\w+ ){{1,2}}chart values reference {TICKED}"
         rf"(?: with key {TICKED})?:",
         r"(?:failed to|could not|cannot|unable to) (?:get|read|retrieve) (?:\w+ ){0,2}"
         rf"(?i:secret|source|source object)(?: {TICKED})?(?: error)?:",
         r"(?:public keys|decryption|auth) secret error:",
         rf"(?:dependency {TICKED} not found|unable to get {TICKED} dependency):"),
        ("credentials", r"failed to configure authentication options:",
         r"failed to get credentials?(?: from \S+)?:"),
        ("cluster", r"failed to build kube client:"),
        ("SourceAuth", r"failed to login to OCI registry$"),
        ("WrongRepositoryType", r"(?:invalid Helm repository URL: )?'oci' URL scheme cannot be "),
        ("host", r"failed to (?:checkout and determine revision|fetch Helm repository index):",
         r"failed to (?:determine artifact digest|login to OCI registry|download \w+ index):",
         r"(?=failed to fetch http|unable to (?:clone|list remote|fetch-connect))|git clone error:",
         rf"failed to (?:pull artifact from|determine the artifact tag for) {TICKED}:",
         rf"failed to confirm existence of {TICKED} bucket:",
         rf"(?:indexation of objects|fetch) from bucket {TICKED} failed:"),
        ("RepositoryNotFound", rf"bucket {TICKED} (?:not found|does not exist)"),
        ("TooLarge", r"failed to load Helm repository from index YAML: (?:failed to load index: )?"
         r"\S+ exceeds the maximum"),
        ("chart", r"invalid chart reference:|chart pull error:|dependency build error:",
         r"(?=no chart (?:name|version) found|failed to (?:get|download) chart [a-z ]*for remote)"),
        ("InvalidValues", r"values files merge error:"),
        ("VerificationFailed", r"signature verification of (?:commit|tag) '",
         r"cannot verify signature of tag '|failed to verify the signature using provider '",
         r"chart verification error:"),
        ("MissingNamespace", r"[A-Z]\w*/\S+ namespace not specified[:,]"),
        # Flux once hid every reply about a Secret behind these words, whatever its reason.
        (None, r"Secret/\S+ dry-run failed(?:, reason: | \()(?!Invalid|BadRequest)\w+"
         r"(?:, error|\)): data values must"),
        ("api", r"[A-Z]\w*/\S+ (?:(?:dry-run|apply) failed|not found), (?:reason: \w+, )?error:",
         rf"(?:delete failed, errors: )?[A-Z]\w*/{_LINK}"
         r" (?:(?:dry-run|apply|delete) failed(?: \(\w+\))?|not found):",
         r"Secret/\S+ invalid, error:"),
        ("kubectl", r"(?:validation|apply|garbage collection) failed:"),
        ("reference", r""),
    ],
    # Early releases of both reconcilers ran kubectl, and passed on all that it printed.
    "kubectl": [
        ("kubectl", r"(?:[\w.-]+/\S+ (?:created|configured|unchanged)\b[^\n]*\n)+",
         r"(?:Warning: [^\n]*\n)+|error:"),
        ("cluster", r"Unable to connect to the server:"),
        ("ClusterUnreachable", r"The connection to the server \S+ was refused"),
        ("ClusterAuth", r"You must be logged in to the server"),
        ("api", r""),
    ],
    # A bare timeout is the wait for workloads: a request that times out names its URL.
    "wait": [
        ("wait", r"release \S+ failed(?:, and has been [a-z -]+ being set)?:"),
        ("WorkloadNotReady", WAIT, r"context deadline exceeded|timed out waiting for the condition",
         r"client rate limiter Wait returned an error: (?:context deadline|rate: Wait)",
         r"resource (?:[A-Z]\w*/\S+ not ready\. status|not ready, name):"),
        ("helm", r""),
    ],
    "download": [
        ("download", r"GET \S+ giving up after \d+ attempt\(s\):"),
        ("SourceControllerUnreachable", rf"{_REQUEST} {_NO_ANSWER}"),
        ("TooLarge", _CHART_TOO_LARGE),
    ],
    "substitution": [
        ("substitution", r"envsubst error:|variable substitution failed:"),
        ("MissingVariable", r"variable not set \(strict mode\)"),
        ("reference", rf"substitute from {TICKED} error:"),
        ("RenderFailed", r""),
    ],
    "credentials": [("flux", r"(?=failed to get secret)"), ("SourceAuth", r"")],
    "reference": [
        ("MissingReference", rf"(?i:secrets?|configmaps?|\S+\.fluxcd\.io) {QUOTED} not found",
         r"key not found$"),
        ("InvalidValues", _BAD_YAML),
        ("api", r""),
    ],
    "chart": [
        ("chart", r"chart pull error:|failed to (?:get chart version|download chart)"
         r" for remote reference:",
         rf"failed to (?:get|add remote dependency|load index for) {TICKED}:",
         rf"chart download of version {TICKED} failed:",
         rf"could not (?:get|fetch) tags for {QUOTED}:|failed to perform {QUOTED} on source:"),
        ("ChartNotFound", r"no chart (?:name|version) found|no '\S+ chart with version ",
         r"could not locate a version matching|[Uu]nable to locate any tags",
         rf"chart (?:{QUOTED}|\S+) (?:(?:version|matching) \S+ )?not found in ",
         r"\S+: not found|failed to fetch \S+ : 404\b",
         rf"{_REQUEST} (?:response|unexpected) status code 404\b"),
        ("PathNotFound", r"(?:stat|open) \S+: no such file or directory"),
        ("TooLarge", _CHART_TOO_LARGE),
        ("host", r""),
    ],
    # What a Git, Helm, OCI or bucket host answered, if it did.
    "host": [
        ("WrongRepositoryType", r'unsupported protocol scheme "oci"',
         r'looks like "oci://[^"]*" is not a valid chart repository[a-z ]*: object required'),
        ("host", _REQUEST, r"unexpected client error:|ssh: handshake failed:",
         # With `insecure`, a registry is tried over TLS and then without, and both errors are told.
         r"tls: first record does not look like a TLS handshake;",
         rf"unable to (?:clone|list remote for|fetch-connect to remote)(?: {TICKED})?(?:, error)?:",
         r"failed to (?:cache index to temporary file|get tags|list tags|do request|authorize):",
         r"failed to (?:fetch (?:anonymous|oauth) token|copy: httpRead(?:er)?Seeker: failed open):",
         rf"error making HTTP request:|authenticating to {QUOTED}:|multiple errors returned:",
         rf"looks like {QUOTED} is not a valid chart repository or cannot be reached:",
         r"could not (?:refresh installation id \S+ token|get access_tokens from [\w ]+):"),
        ("SourceUnreachable", _NO_ANSWER, r"failed to (?:resolve address for|connect to) \S+:"),
        ("UntrustedCertificate", _BAD_CERTIFICATE, r"the SSL certificate is invalid"),
        ("UnknownHostKey", r"knownhosts: key (?:is unknown|mismatch|is revoked)",
         r"ssh: host key mismatch|hostkey could not be verified|no entries in known_hosts match",
         r"unable to find any valid known_hosts file"),
        ("SourceAuth", r"authentication required|authorization failed|invalid auth method",
         r"ssh: (?:unable to authenticate|no key found|this private key is passphrase)",
         r"error creating SSH agent:|(?i:unauthorized|denied)\b|pull access denied",
         r'basic credential not found|no basic auth|received non 2xx response status "40[134]',
         r"Access Denied|The (?:AWS )?Access Key Id you provided|The request signature we calc",
         r"too many redirects or authentication replays|callback returned unsupported credentials",
         r"[Ff]ailed to authenticate SSH session|remote authentication required"),
        ("RepositoryNotFound", r"repository not found|NAME_UNKNOWN\b|The specified bucket does not",
         r"unknown error: ERROR: Repository not found",
         r"(?:failed to fetch \S+ |failed to get index): 404\b"),
        ("RevisionNotFound", r"couldn't find remote ref |no match found for semver:",
         rf"reference (?:{TICKED} )?not found|remote repository is empty|MANIFEST_UNKNOWN\b",
         rf"(?:unable|failed) to resolve (?:commit object for|tag) {TICKED}: \w+ not found",
         r"unable to resolve ref '\S+ to a specific commit|[^\s/]+/\S+: not found"),
        ("RateLimited", r"(?i:toomanyrequests)\b"),
        ("status", r"(?:failed to fetch \S+ |failed to get index):|received non 2xx [a-z ]+\"",
         rf"unexpected requesting {QUOTED} status code:|login attempt to \S+ failed with status:",
         r"unexpected status(?: from \w+ request to \S+| code https?://\S+)?:",
         r"(?:unexpected|response) (?:http )?status code:?|pulling from host \S+ failed [^:]+:",
         r""),
    ],
    "status": [
        ("RateLimited", r"403 (?:API rate limit|You have exceeded a secondary rate limit)"),
        ("SourceAuth", r"40[13]\b"),
        ("RepositoryNotFound", r"404: name unknown"),
        ("RateLimited", r"429\b"),
        ("SourceUnreachable", r"5\d\d\b"),
    ],
    "helm": [
        ("RenderFailed", r"(?:execution|parse|render) error (?:at|in) [(\"]|template: ",
         r"\S+:\d+:\d+\s+executing |YAML parse error on |error while running post render ",
         r"chart requires kubeVersion:|found in Chart\.yaml, but missing in charts/"),
        ("InvalidValues", _BAD_VALUES, r"type mismatch on \S+:"),
        ("ReleaseLocked", r"another operation \(install/upgrade/rollback\) is in progress"),
        ("NoDeployedRelease", rf"{QUOTED} has no deployed releases"),
        ("hook", HELM_HOOK),
        ("OwnedElsewhere", rf"\w+ {QUOTED} in namespace {QUOTED} exists and cannot be imported",
         r"conflict occurred while applying object |existing resource conflict:"),
        ("UnknownKind", r"current release manifest contains removed kubernetes api"),
        ("helm", r"rendered manifests contain a (?:new )?resource that already exists\.",
         r"[uU]nable to continue with (?:install|update):",
         r"failed to (?:create resource|replace object|install CRD \S+):",
         r"failed to (?:apply|create|update) CustomResourceDefinition\S*:",
         r"failed to retrieve last release from storage:|query: failed to query with labels:",
         r"(?:create|update): failed to (?:create|update):|cluster reachability check failed:"),
        ("api", r"unable to build kubernetes objects from (?:\w+ )?release manifest:",
         r"could not get information about the resource"
         rf"(?: \w+ {QUOTED} in namespace {QUOTED})?:",
         r"server-side apply failed for object \S+ \S+ Kind=\w+:",
         rf"cannot patch {QUOTED} with kind \w+:|\d+ errors? occurred:\s+\*"),
        ("cluster", r"[kK]ubernetes cluster unreachable:",
         r"could not get (?:server version|apiVersions) from Kubernetes:"),
        ("api", r""),
    ],
    "hook": [
        ("helm", r"warning: Hook \S+ \S+ failed:"),
        ("api", r"unable to build kubernetes object for \S+ hook \S+:"),
    ],
    # Connecting to the destination, or listing all of it. No manifest is involved yet.
    "cluster": [
        # Of one resource, the same reply can mean that only its aggregated API is down.
        ("ClusterUnreachable", r"(?:failed to get server version|error getting openapi resources):"
         r" the server is currently unable to handle the request"),
        ("cluster", rf"failed to get cluster info for {QUOTED}:|error synchronizing cache state ?:",
         r"failed to (?:sync cluster|load initial state of resource) \S+:",
         r"failed to (?:get server version|list resources|get api resources|load open[\w ]+):",
         r"error getting (?:openapi resources|server version|gvk parser):"),
        ("ClusterUnreachable", _NO_ANSWER, _BAD_CERTIFICATE),
        (None, _NO_RESOURCE),
        ("api", r""),
    ],
    # What the destination's API server answered, if it did.
    "api": [
        ("api", rf"error when (?:creating|patching|replacing|deleting) {QUOTED}:",
         r"error when (?:applying patch:\n[^\n]*\nto|retrieving current configuration of):"
         rf"\sResource: {QUOTED}, GroupVersionKind: {QUOTED}\sName: {QUOTED}, Namespace: {QUOTED}"
         rf"\s(?:from server )?for: {QUOTED}:",
         r"error running (?:rbacReconcile|kubectl auth reconcile):",
         rf"Error from server(?: \(\w+\))?:|error validating (?:{QUOTED}|data):",
         r"failed to (?:get (?:restmapping|API group resources)|determine if \S+ is namespaced):",
         r"unable to retrieve the complete list of server APIs: \S+:",
         r"failed to discover server resources for group version \S+:",
         rf"resource mapping not found for name: {QUOTED} namespace: {QUOTED} from {QUOTED}:",
         rf"unable to recognize {QUOTED}:|\[(?=resource mapping not found|unable to recognize)"),
        ("cluster", r"(?=failed to get server version:)",
         r"failed to (?:get server groups|download openapi|check CRD: failed to list CRDs):"),
        ("ClusterUnreachable", rf"{_REQUEST} (?:{_NO_ANSWER}|{_BAD_CERTIFICATE})",
         r"the server was unable to return a response in the time allotted"),
        ("ClusterAuth", rf"(?:{_REQUEST} )?getting credentials:|Unauthorized{_END}",
         r"the server has asked for the client to provide credentials"),
        ("WebhookUnreachable",
         r"(?:Internal error occurred: )?(?:failed calling (?:admission )?webhook "
         r"|conversion webhook for \S+ Kind=\w+ failed:)"),
        ("PolicyDenied", r"(?:Internal error occurred: )?admission webhook "
         rf"{QUOTED} (?:denied the request|does not support dry run)"),
        ("forbidden", rf"\S+ (?:{QUOTED} )?is forbidden:"),
        ("invalid", rf"(?:(?:The )?[\w.-]+ )?{QUOTED} is invalid:"),
        ("MissingNamespace", rf"namespaces {QUOTED} not found|an empty namespace may not be set"),
        ("UnknownKind", r"no matches for ", _NO_RESOURCE),
        ("InvalidManifest", r"\[?(?:ValidationError\(|apiVersion not set|kind not set)",
         rf"failed to create typed patch object|unable to decode {QUOTED}:",
         r"\.\S+: field not declared in schema",
         rf"\w+ in version {QUOTED} cannot be handled as a ",
         r"\[?(?:unknown object type |invalid type for )|strict decoding error:",
         r"(?:errors:\s+)?\.\S+: (?:expected \w+|duplicate entries for key)",
         r"data values must be of type string|resource name may not be empty"),
        ("ImmutableField", r"secret is immutable"),
        ("RenderFailed", rf"error parsing \S*: {_BAD_YAML}"),
        ("OwnedElsewhere", r"Apply failed with \d+ conflicts?:"),
        ("TooLarge", r"Request entity too large:|etcdserver: request is too large",
         r"rpc error: code = ResourceExhausted desc = trying to send message larger"),
    ],
    "forbidden": [
        ("Forbidden", rf"User {QUOTED} cannot |cannot set blockOwnerDeletion ",
         rf"user {QUOTED} \(groups=[^\n]*\) is attempting to grant RBAC"),
        ("PolicyDenied", r"ValidatingAdmissionPolicy '|violates PodSecurity ",
         r"unable to validate against any (?:security context constraint|pod security policy)",
         r"PodSecurityPolicy: unable to "),
        ("ImmutableField", r"only dynamically provisioned pvc can be resized"),
        ("QuotaExceeded", r"exceeded quota:"),
        ("MissingNamespace", r"unable to create new content in namespace \S+ because it is being"),
    ],
    "invalid": [
        ("PolicyDenied", r"(?:: )?ValidatingAdmissionPolicy '"),
        ("TooLarge", r"(?:\[?metadata\.annotations|data|\[\])?:? ?Too long:"),
        ("ImmutableField",
         rf"{_FIELD}{_VALUE}(?:[\w.]+ is immutable|may not change once set|cannot change roleRef"
         r"|updates to (?:statefulset spec|\w+ are forbidden)|pod updates may not change"
         r"|(?:[\w.]+ ){0,3}(?:may not|can ?not) be (?:changed|modified|updated)"
         r"|field can not be less than (?:previous|status))"),
        ("InvalidManifest", r""),
    ],
}
# fmt: on
