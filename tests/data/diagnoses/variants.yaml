# Messages that were not recorded, put together from the controllers' format strings. Model-labelled.
# {name} stands for one of the framings. <<>> is where a message quotes somebody's text, and <<q>>
# where Go's %q has escaped it.
framings:
  repo: "Failed to load target state: failed to generate manifest for source 2 of 3: rpc error: code = Unknown desc ="
  fetch: "failed to initialize repository resources: rpc error: code = Internal desc = Failed to fetch default: `git fetch origin --tags --force --prune` failed exit status 128:"
  pull: "error fetching chart: failed to fetch chart: failed running helm: `helm pull --repo https://h.example web` failed exit status 1: Error:"
  template: "failed to execute helm template command: failed running helm: `helm template . --name-template web` failed exit status 1: Error:"
  live: 'Failed to load live state: failed to get cluster info for "https://k.example": error synchronizing cache state : failed to get server version:'
  clone: "failed to checkout and determine revision: unable to clone 'https://h.example/shop':"
  index: "failed to fetch Helm repository index: failed to cache index to temporary file:"
  digest: "failed to determine artifact digest: GET https://h.example/v2/shop/manifests/v1:"
  chart: "chart pull error: failed to download chart for remote reference:"
  helm: "Helm upgrade failed for release lab/web with chart web@1.2.3+abc:"
  refused: "dial tcp 192.0.2.1:443: connect: connection refused"

# Each is tried in every framing in which a controller passes on the API server's reply.
replies:
  PolicyDenied:
    - 'admission webhook "gate.example" denied the request: <<>>'
    - "deployments.apps \"web\" is forbidden: ValidatingAdmissionPolicy 'p' denied request: <<>>"
    - 'pods "web" is forbidden: violates PodSecurity "restricted:latest": <<>>'
  Forbidden:
    - 'deployments.apps "web" is forbidden: User "<<q>>" cannot patch resource "deployments" in API group "apps" in the namespace "lab"'
    - 'roles.rbac.authorization.k8s.io "r" is forbidden: user "u" (groups=["g"]) is attempting to grant RBAC permissions not currently held: <<>>'
  InvalidManifest:
    - 'Deployment.apps "web" is invalid: metadata.labels: Invalid value: "<<q>>": a valid label must be an empty string'
    - 'Deployment.apps "web" is invalid: [spec.a: Required value, spec.b: Invalid value: "<<q>>": no]'
    - 'Deployment.apps "web" is invalid: metadata.name: Too long: may not be more than 63 bytes'
    - "failed to create typed patch object (lab/web; apps/v1, Kind=Deployment): .spec.<<>>: field not declared in schema"
    - 'Deployment in version "v1" cannot be handled as a Deployment: <<>>'
    - 'error validating "": error validating data: [apiVersion not set, kind not set]'
  ImmutableField:
    - 'Job.batch "web" is invalid: [spec.selector: Required value, spec.template: Invalid value: core.PodTemplateSpec{Name:"<<q>>", Labels:nil}: field is immutable]'
    - "StatefulSet.apps \"db\" is invalid: spec: Forbidden: updates to statefulset spec for fields other than 'replicas' are forbidden"
    - 'RoleBinding.rbac.authorization.k8s.io "r" is invalid: roleRef: Invalid value: {"Name":"<<q>>"}: cannot change roleRef'
  TooLarge:
    - 'ConfigMap "big" is invalid: []: Too long: may not be more than 1048576 bytes'
    - "Request entity too large: limit is 3145728"
  UnknownKind:
    - 'no matches for kind "Certificate" in version "<<q>>"'
    - "failed to get API group resources: unable to retrieve the complete list of server APIs: x.example/v1: the server could not find the requested resource"
  MissingNamespace:
    - 'configmaps "a" is forbidden: unable to create new content in namespace lab because it is being terminated'
  WebhookUnreachable:
    - 'Internal error occurred: failed calling webhook "w": failed to call webhook: <<>>'
  QuotaExceeded:
    - 'pods "web" is forbidden: exceeded quota: cap, requested: pods=1, used: pods=9, limited: pods=9'
  ClusterUnreachable:
    - 'Patch "https://k.example/<<q>>": {refused}'
    - 'failed to get server groups: Get "https://k.example/api": tls: failed to verify certificate: x509: <<>>'
  ClusterAuth:
    - "Unauthorized"
    - 'Get "https://k.example/api": getting credentials: exec: <<>>'
  null:
    - 'pods "web" is forbidden: maximum cpu usage per Container is 1: <<>>'
    - 'an error on the server ("<<q>>") has prevented the request from succeeding'
    - "Internal error occurred: etcd said <<>>"

Argo CD:
  SourceAuth:
    - "{repo} failed to list refs: authorization failed: <<>>"
    - "{repo} failed to list refs: ssh: handshake failed: ssh: unable to authenticate, attempted methods [none]"
    - "{repo} {fetch} remote: Bad token\nfatal: Authentication failed for 'https://h.example/shop'"
    - "{repo} {fetch} git@h.example: Permission denied (publickey)."
    - "{repo} {pull} looks like \"https://h.example\" is not a valid chart repository or cannot be reached: failed to fetch https://h.example/index.yaml : 401 <<>>"
    - '{repo} failed to resolve revision "1": cannot get digest for revision 1: HEAD "https://h.example/v2": GET "https://h.example/token": response status code 403: <<>>'
    - "rpc error: code = Unknown desc = authentication required"
  SourceUnreachable:
    - "{repo} {fetch} fatal: unable to access 'https://h.example/shop/': The requested URL returned error: 502"
    - "{repo} {fetch} fatal: unable to access 'https://h.example/shop/': Could not resolve host: h.example"
    - '{repo} error loading repo index: error making HTTP request: Get "https://h.example/<<q>>": {refused}'
  UnknownHostKey: ["{repo} failed to list refs: ssh: handshake failed: knownhosts: key is unknown"]
  RepositoryNotFound: ["{repo} failed to list refs: repository not found: <<>>"]
  RevisionNotFound:
    - "{repo} {fetch} fatal: remote error: upload-pack: not our ref 1234567"
    - '{repo} failed to resolve revision "9": cannot get digest for revision 9: h.example/shop:9: not found'
  PathNotFound: ["{repo} apps/<<line>>: app path does not exist"]
  ChartNotFound:
    - '{repo} {pull} chart "<<q>>" not found in https://h.example repository'
    - "{repo} invalid revision: version matching constraint not found in 4 tags"
  RenderFailed:
    - "{repo} {template} execution error at (web/templates/a.yaml:1:3): <<>>"
    - "{repo} Manifest generation error (cached): `kustomize build <path to cached source>/a` failed exit status 1: Error: <<>>"
    - '{repo} Failed to evaluate jsonnet "a.jsonnet": RUNTIME ERROR: <<>>'
  InvalidValues: ["{repo} {template} values don't meet the specifications of the schema(s) in the following chart(s):\n<<>>"]
  PluginFailed:
    - 'Failed to load target state: failed to generate manifest for source 1 of 1: rpc error: code = Unavailable desc = CMP processing failed for application "a": <<>>'
  RepoServerUnreachable:
    - "Failed to load target state: failed to compare revisions for source 1 of 1: rpc error: code = Unavailable desc = name resolver error: produced zero addresses"
  ClusterAuth: ["{live} the server has asked for the client to provide credentials"]
  ClusterNotFound:
    - 'error getting cluster by server "https://k.example": rpc error: code = NotFound desc = cluster "https://k.example" not found'
    - "there are no clusters with this name: <<>>"
  ProjectDenied: ["resource :Namespace is not permitted in project team"]
  ProjectNotFound: ["Application referencing project team which does not exist"]
  VerificationFailed: ["Target revision 1234567 in Git is not signed, but a signature is required"]
  EmptyRender: ["Skipping sync attempt to [1234567 1.0.0]: auto-sync will wipe out all resources"]
  OwnedElsewhere: ["Shared resource found: ConfigMap/a is part of applications argocd/a and b"]
  null:
    - "Failed to load target state: failed to generate manifest for source 1 of 1: rpc error: code = DeadlineExceeded desc = context canceled"
    - "{repo} failed to list refs: unknown error: remote: <<>>"
    - "Failed to compare desired state to live state: something new: <<>>"

Flux:
  SourceAuth:
    - "{clone} authentication required: <<>>"
    - "{digest} UNAUTHORIZED: <<>>"
    - "HelmChart 'a/b' is not ready: {chart} failed to authorize: failed to fetch anonymous token: unexpected status: 403 <<>>"
  SourceUnreachable:
    - "{clone} dial tcp: lookup h.example on 192.0.2.1:53: no such host"
    - "{index} failed to fetch https://h.example/index.yaml : 503 <<>>"
    - "{digest} unexpected status code 502 Bad Gateway: <<>>"
    - '{chart} Get "https://h.example/<<q>>": EOF'
    - "failed to confirm existence of 'b' bucket: Get \"https://h.example/b\": {refused}"
  UntrustedCertificate: ['{index} Get "https://h.example/<<q>>": x509: certificate has expired']
  UnknownHostKey: ["{clone} ssh: handshake failed: knownhosts: key mismatch"]
  RateLimited: ["{digest} TOOMANYREQUESTS: <<>>", "{index} failed to fetch https://h.example : 429 <<>>"]
  RepositoryNotFound: ["{digest} NAME_UNKNOWN: <<>>", "{clone} repository not found: <<>>"]
  RevisionNotFound:
    - "{clone} couldn't find remote ref \"<<q>>\""
    - "failed to determine the artifact tag for 'oci://h.example/a': no match found for semver: <<>>"
  PathNotFound: ["kustomization path not found: stat /tmp/k/<<>>: no such file or directory"]
  ChartNotFound:
    - "{chart} failed to get 'oci://h.example/web:9': failed to perform \"FetchReference\" on source: h.example/web:9: not found"
    - "{chart} failed to fetch https://h.example/web-9.tgz : 404 Not Found"
  VerificationFailed: ["signature verification of commit '1234567' failed: <<>>"]
  RenderFailed:
    - "kustomize build failed: accumulating resources: <<>>"
    - "{helm} execution error at (web/templates/a.yaml:1:3): <<>>"
    - "{helm} web/templates/a.yaml:3:14\n  executing \"web/templates/a.yaml\" at <.Values.a.b>:\n    <<>>"
    - "post build failed for 'a/b': envsubst error: YAMLToJSON: <<>>"
  MissingReference:
    - "post build failed for 'a/b': substitute from 'ConfigMap/vars' error: configmaps \"vars\" not found"
    - "could not resolve Secret chart values reference 'a/b' with key 'k': key not found"
    - "failed to get secret 'a/b': Secret \"b\" not found"
  Forbidden:
    - "can't access 'GitRepository/a/b', cross-namespace references have been blocked"
    - "failed to get secret 'a/b': secrets \"b\" is forbidden: User \"u\" cannot get resource \"secrets\""
  DecryptionFailed: ["Secret/lab/db is SOPS encrypted, configuring decryption is required for this secret to be reconciled"]
  MissingNamespace: ["ConfigMap/a namespace not specified: the server could not find the requested resource"]
  ReleaseLocked: ["{helm} another operation (install/upgrade/rollback) is in progress"]
  OwnedElsewhere: ["{helm} conflict occurred while applying object lab/web apps/v1, Kind=Deployment: <<>>"]
  HookFailed: ["{helm} pre-upgrade hooks failed: 1 error occurred:\n\t* job migrate failed: <<>>"]
  WorkloadNotReady: ["{helm} resource Deployment/lab/web not ready. status: InProgress, message: <<>>"]
  null:
    - "{helm} context deadline exceeded"
    - "{digest} unexpected status code 400 Bad Request: <<>>"
    - "failed to download archive: file not found"
    - "ConfigMap/lab/a metadata.managedFields cleanup failed: <<>>"
