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
  rpc: "Failed to load target state: failed to generate manifest for source 1 of 1: rpc error: code ="
  deps: "error building helm chart dependencies: failed to build helm dependencies: failed to get command args to log: `helm dependency build` failed exit status 1:"
  refused: "dial tcp 192.0.2.1:443: connect: connection refused"

# Each is tried in every framing in which a controller passes on the API server's reply.
replies:
  PolicyDenied:
    - 'admission webhook "gate.example" denied the request: <<>>'
    - "deployments.apps \"web\" is forbidden: ValidatingAdmissionPolicy 'p' denied request: <<>>"
    - 'pods "web" is forbidden: violates PodSecurity "restricted:latest": <<>>'
    - 'pods "web" is forbidden: PodSecurityPolicy: unable to admit pod: <<>>'
  Forbidden:
    - 'deployments.apps "web" is forbidden: User "<<q>>" cannot patch resource "deployments" in API group "apps" in the namespace "lab"'
    - 'roles.rbac.authorization.k8s.io "r" is forbidden: user "u" (groups=["g"]) is attempting to grant RBAC permissions not currently held: <<>>'
  InvalidManifest:
    - "\"\" is invalid: patch: Invalid value: \"<<q>>\": unrecognized type: string"
    - 'Deployment.apps "web" is invalid: metadata.labels: Invalid value: "<<q>>": a valid label must be an empty string'
    - 'Deployment.apps "web" is invalid: [spec.a: Required value, spec.b: Invalid value: "<<q>>": no]'
    - 'Deployment.apps "web" is invalid: metadata.name: Too long: may not be more than 63 bytes'
    - "failed to create typed patch object (lab/web; apps/v1, Kind=Deployment): .spec.<<>>: field not declared in schema"
    - ".spec.size: field not declared in schema"
    - 'Deployment in version "v1" cannot be handled as a Deployment: <<>>'
    - 'error validating "": error validating data: [apiVersion not set, kind not set]'
    - 'error validating data: unknown object type "nil" in Secret.data.<<>>'
    - ".spec.replicas: expected numeric (int or float), got <<>>"
    - "resource name may not be empty"
  ImmutableField:
    - "StorageClass.storage.k8s.io \"fast\" is invalid: parameters: Forbidden: updates to parameters are forbidden."
    - 'Job.batch "web" is invalid: [spec.selector: Required value, spec.template: Invalid value: core.PodTemplateSpec{Name:"<<q>>", Labels:nil}: field is immutable]'
    - "StatefulSet.apps \"db\" is invalid: spec: Forbidden: updates to statefulset spec for fields other than 'replicas' are forbidden"
    - 'RoleBinding.rbac.authorization.k8s.io "r" is invalid: roleRef: Invalid value: {"Name":"<<q>>"}: cannot change roleRef'
    - 'persistentvolumeclaims "db" is forbidden: only dynamically provisioned pvc can be resized'
    - 'Widget.x.example "a" is invalid: spec.size: Invalid value: "<<q>>": size cannot be changed'
  TooLarge:
    - "etcdserver: request is too large"
    - 'ConfigMap "big" is invalid: []: Too long: may not be more than 1048576 bytes'
    - "Request entity too large: limit is 3145728"
  UnknownKind:
    - "the server could not find the requested resource (post widgets.x.example)"
    - 'no matches for kind "Certificate" in version "<<q>>"'
    - "failed to get API group resources: unable to retrieve the complete list of server APIs: x.example/v1: the server could not find the requested resource"
  MissingNamespace:
    - 'configmaps "a" is forbidden: unable to create new content in namespace lab because it is being terminated'
  WebhookUnreachable:
    - "conversion webhook for x.example/v1, Kind=Widget failed: <<>>"
    - 'Internal error occurred: failed calling webhook "w": failed to call webhook: <<>>'
  QuotaExceeded:
    - 'pods "web" is forbidden: exceeded quota: cap, requested: pods=1, used: pods=9, limited: pods=9'
  ClusterUnreachable:
    - "failed to get server version: the server is currently unable to handle the request"
    - "error validating data: failed to check CRD: failed to list CRDs: the server was unable to return a response in the time allotted"
    - 'Patch "https://k.example/<<q>>": {refused}'
    - 'failed to get server groups: Get "https://k.example/api": tls: failed to verify certificate: x509: <<>>'
  ClusterAuth:
    - "Unauthorized"
    - 'Get "https://k.example/api": getting credentials: exec: <<>>'
  OwnedElsewhere:
    - "Apply failed with 2 conflicts: <<>>"
  null:
    - 'pods "web" is forbidden: maximum cpu usage per Container is 1: <<>>'
    - 'an error on the server ("<<q>>") has prevented the request from succeeding'
    - "Internal error occurred: etcd said <<>>"
    - 'failed to try something new: Get "https://h.example/<<q>>": {refused}'
    - "failed to try something new: Unauthorized"
    - "failed to try something new: the server could not find the requested resource"

Argo CD:
  SourceAuth:
    - "{repo} {deps} WARNING: a file is group-readable\nError: could not download oci://h.example/web: failed to authorize: failed to fetch oauth token: unexpected status from GET request to https://h.example/token: 401 <<>>"
    - "{repo} `helm registry login h.example` failed exit status 1: WARNING: insecure\nError: login attempt to https://h.example/v2/ failed with status: 403 <<>>"
    - "{repo} could not refresh installation id 7's token: received non 2xx response status \"401 Unauthorized\" <<>>"
    - "{repo} failed to list refs: authorization failed: <<>>"
    - "{repo} failed to list refs: ssh: handshake failed: ssh: unable to authenticate, attempted methods [none]"
    - "{repo} {fetch} remote: Bad token\nfatal: Authentication failed for 'https://h.example/shop'"
    - "{repo} {fetch} git@h.example: Permission denied (publickey)."
    - "{repo} {pull} looks like \"https://h.example\" is not a valid chart repository or cannot be reached: failed to fetch https://h.example/index.yaml : 401 <<>>"
    - '{repo} failed to resolve revision "1": cannot get digest for revision 1: HEAD "https://h.example/v2": GET "https://h.example/token": response status code 403: <<>>'
    - "rpc error: code = Unknown desc = authentication required"
    - "error listing repos: error listing pull requests for a/b: GET https://h.example/pulls: 401 <<>>"
    - "Error during fetching commitSHA: authentication required"
    - "{repo} {fetch} ERROR: Permission to a/b.git denied to <<>>"
    - '{repo} failed to get git client for repo https://h.example/a: error trying "<<q>>": authentication required'
  SourceUnreachable:
    - "{repo} {fetch} ssh: Could not resolve hostname h.example: <<>>"
    - "{repo} {fetch} error: RPC failed; HTTP 504 curl 22 <<>>"
    - "{repo} {fetch} fatal: unable to access 'https://h.example/': Recv failure: <<>>"
    - "{repo} dial tcp: lookup git.redis.example on 192.0.2.1:53: no such host"
    - "{repo} Get \"https://redis.example/index.yaml\": dial tcp: lookup redis.example: no such host"
    - "{repo} {fetch} fatal: unable to access 'https://h.example/shop/': The requested URL returned error: 502"
    - "{repo} {fetch} fatal: unable to access 'https://h.example/shop/': Could not resolve host: h.example"
    - '{repo} error loading repo index: error making HTTP request: Get "https://h.example/<<q>>": {refused}'
    - "{repo} {fetch} fatal: unable to connect to h.example:\n<<>>"
    - '{repo} failed to try something new: Get "https://h.example": {refused}'
  UnknownHostKey:
    - "{repo} failed to list refs: ssh: handshake failed: knownhosts: key is unknown"
    - "{repo} {fetch} No ED25519 host key is known for h.example and you have requested strict checking."
  RepositoryNotFound:
    - "{repo} failed to list refs: repository not found: <<>>"
    - "{repo} {fetch} ERROR: Repository not found.\nfatal: <<>>"
    - "{repo} {fetch} ERROR: The project you were looking for could not be found"
  RevisionNotFound:
    - "{repo} Failed to checkout FETCH_HEAD: `git checkout --force 1234567` failed exit status 128: fatal: reference is not a tree: 1234567"
    - "{repo} invalid revision 'HEAD': improper constraint: <<>>"
    - "{repo} {fetch} fatal: remote error: upload-pack: not our ref 1234567"
    - '{repo} failed to resolve revision "9": cannot get digest for revision 9: h.example/shop:9: not found'
  PathNotFound:
    - "{repo} apps/<<line>>: app path does not exist"
    - "{repo} error reading helm chart from /a/Chart.yaml: open /a/Chart.yaml: no such file or directory"
  ChartNotFound:
    - "{repo} {deps} Error: can't get a valid version for 1 subchart(s): <<>>"
    - "{repo} {deps} Error: could not download oci://h.example/web: h.example/web:9: not found"
    - '{repo} {pull} chart "<<q>>" not found in https://h.example repository'
    - "{repo} invalid revision: version matching constraint not found in 4 tags"
  RenderFailed:
    - "{repo} {deps} Error: the lock file (Chart.lock) is out of sync <<>>"
    - "{repo} {template} execution error at (web/templates/a.yaml:1:3): <<>>"
    - "{repo} Manifest generation error (cached): `kustomize build <path to cached source>/a` failed exit status 1: Error: <<>>"
    - '{repo} Failed to evaluate jsonnet "a.jsonnet": RUNTIME ERROR: <<>>'
    - "error generating params from git: unable to process file 'a.yaml': unable to parse file: error converting YAML to JSON: <<>>"
  InvalidValues:
    - "{repo} {template} values don't meet the specifications of the schema(s) in the following chart(s):\n<<>>"
    - "{repo} `helm template .` failed exit status 1: coalesce.go:1: warning: a\nError: values don't meet the specifications of the schema<<>>"
  PluginFailed:
    - "{repo} `sh -c <<>>` failed exit status 1: no"
    - 'Failed to load target state: failed to generate manifest for source 1 of 1: rpc error: code = Unavailable desc = CMP processing failed for application "a": <<>>'
    - "{repo} `vault-plugin generate ./` failed exit status 1: Error: <<>>"
    - "{repo} couldn't find cmp-server plugin with name a"
  RepoServerUnreachable:
    - "{rpc} Unavailable desc = transport is closing"
    - "{rpc} DeadlineExceeded desc = latest balancer error: <<>>"
    - "Failed to load target state: failed to compare revisions for source 1 of 1: rpc error: code = Unavailable desc = name resolver error: produced zero addresses"
  ClusterAuth:
    - "{live} the server has asked for the client to provide credentials"
    - "kubectl failed exit status 1: error: You must be logged in to the server (Unauthorized)"
  ClusterNotFound:
    - "unable to find destination server: there are no clusters with this name: <<>>"
    - 'error getting cluster by server "https://k.example": rpc error: code = NotFound desc = cluster "https://k.example" not found'
    - "there are no clusters with this name: <<>>"
  ProjectDenied:
    - "resource :Namespace is not permitted in project team"
    - "application destination {https://k.example lab} is not permitted in project 'team'"
  ProjectNotFound:
    - "Application referencing project team which does not exist"
    - "Failed to load application project: error getting app project \"team\": appproject.argoproj.io \"team\" not found"
  VerificationFailed: ["Target revision 1234567 in Git is not signed, but a signature is required"]
  EmptyRender: ["Skipping sync attempt to [1234567 1.0.0]: auto-sync will wipe out all resources"]
  OwnedElsewhere: ["Shared resource found: ConfigMap/a is part of applications argocd/a and b"]
  RenderTimeout:
    - "{rpc} DeadlineExceeded desc = stream terminated by RST_STREAM with error code: CANCEL"
    - "{repo} failed to execute helm template command: `helm template . --name-template web` failed timeout after 3m0s"
  CacheUnavailable:
    - "{repo} failed to list refs: WRONGPASS <<>>"
    - "{repo} read tcp 192.0.2.1:4000->192.0.2.2:6379: i/o timeout"
    - "{repo} redis: all sentinels specified in configuration are unreachable"
    - "{repo} error getting something new from the cache: dial tcp 192.0.2.1:6379: i/o timeout"
  DiffFailed:
    - "Failed to compare desired state to live state: something new: <<>>"
    - "error calculating structured merge diff: <<>>"
  NamespaceNotManaged:
    - "Failed to load live state: namespace \"lab\" for Role \"<<q>>\" is not managed"
  TooLarge:
    - "{rpc} ResourceExhausted desc = grpc: received message larger than max (9 vs. 8)"
  ClusterUnreachable:
    - "Failed to load target state: failed to get cluster version for cluster \"https://k.example\": failed to get cluster info for \"https://k.example\": error synchronizing cache state : failed to load open api schema while syncing cluster cache: error getting openapi resources: Get \"https://k.example/openapi/v2\": {refused}"
  RateLimited:
    - "error listing repos: error listing repositories for a: GET https://h.example/repos: 403 API rate limit exceeded <<>>"
  MissingReference:
    - 'error fetching Secret token: error fetching secret argocd/a: Secret "a" not found'
  HookFailed:
    - "error executing pre-delete hooks: PreDelete hook(s) failed: <<>>"
  WrongRepositoryType:
    - '{repo} {pull} Get "oci://h.example/web": unsupported protocol scheme "oci"'
    - '{repo} {pull} looks like "oci://h.example" is not a valid chart repository or cannot be reached: object required'
  null:
    - "{repo} failed to list refs: EOF"
    - "failed to load initial state of resource PodMetrics.metrics.k8s.io: the server is currently unable to handle the request"
    - "{repo} `helm dependency build` failed signal: killed"
    - "{live} the server could not find the requested resource"
    - "{repo} failed to list refs: unknown error: remote: <<>>"
    - "{repo} failed to unpack something: unexpected EOF"
    - "{repo} error acquiring a lock: context deadline exceeded"
    - "{repo} `git clean -ffdx` failed exit status 1: no"
    - "{repo} `/usr/bin/kustomize version` failed exit status 1: no"
    - 'configmaps "pruned" not found'

Flux:
  PolicyDenied:
    - '{helm} failed to try something new: admission webhook "w" denied the request: <<>>'
  SourceAuth:
    - "failed to confirm existence of 'b' bucket: Access Denied."
    - "{chart} failed to get 'oci://h.example/web:1': pull access denied, <<>>"
    - "failed to configure authentication options: invalid 'ssh' auth option: <<>>"
    - "{clone} authentication required: <<>>"
    - "{digest} UNAUTHORIZED: <<>>"
    - "HelmChart 'a/b' is not ready: {chart} failed to authorize: failed to fetch anonymous token: unexpected status: 403 <<>>"
    - "unable to clone 'https://h.example/a', error: too many redirects or authentication replays"
    - "{clone} callback returned unsupported credentials type"
    - "unknown build error: failed to login to OCI registry: login attempt to https://h.example/v2/ failed with status: 401 <<>>"
  SourceUnreachable:
    - "{chart} failed to get 'oci://h.example/web:1': failed to do request: Head \"https://h.example\": {refused}"
    - 'failed to download repository index: Get "https://h.example/<<q>>": {refused}'
    - "{clone} dial tcp: lookup h.example on 192.0.2.1:53: no such host"
    - "{index} failed to fetch https://h.example/index.yaml : 503 <<>>"
    - "{digest} unexpected status code 502 Bad Gateway: <<>>"
    - '{chart} Get "https://h.example/<<q>>": EOF'
    - "failed to confirm existence of 'b' bucket: Get \"https://h.example/b\": {refused}"
    - 'unknown build error: failed to login to OCI registry: Get "https://h.example/v2/": {refused}'
    - "unable to fetch-connect to remote 'ssh://h.example/a': failed to resolve address for h.example: <<>>"
  UntrustedCertificate: ['{index} Get "https://h.example/<<q>>": x509: certificate has expired']
  UnknownHostKey:
    - "{clone} ssh: handshake failed: knownhosts: key mismatch"
    - "{clone} ssh: handshake failed: hostkey could not be verified"
  RateLimited: ["{digest} TOOMANYREQUESTS: <<>>", "{index} failed to fetch https://h.example : 429 <<>>"]
  RepositoryNotFound: ["{digest} NAME_UNKNOWN: <<>>", "{clone} repository not found: <<>>"]
  RevisionNotFound:
    - "failed to checkout and determine revision: unable to resolve commit object for '1234567': object not found"
    - "{clone} couldn't find remote ref \"<<q>>\""
    - "failed to determine the artifact tag for 'oci://h.example/a': no match found for semver: <<>>"
    - "failed to checkout and determine revision: failed to resolve commit object for '1234567': object not found"
    - "{clone} reference 'refs/remotes/origin/a' not found"
  PathNotFound:
    - "kustomization path not found: stat /tmp/k/<<>>: no such file or directory"
    - "invalid chart reference: stat /tmp/a/charts/web: no such file or directory"
  ChartNotFound:
    - "dependency build error: failed to add remote dependency 'db': no chart version found for db-9"
    - "{chart} failed to get 'oci://h.example/web:9': failed to perform \"FetchReference\" on source: h.example/web:9: not found"
    - "{chart} failed to fetch https://h.example/web-9.tgz : 404 Not Found"
    - "no chart version found for web-9.9.9"
  VerificationFailed: ["signature verification of commit '1234567' failed: <<>>"]
  RenderFailed:
    - "error decrypting sources: no kustomization file found"
    - "kustomize build failed: accumulating resources: <<>>"
    - "{helm} execution error at (web/templates/a.yaml:1:3): <<>>"
    - "{helm} web/templates/a.yaml:3:14\n  executing \"web/templates/a.yaml\" at <.Values.a.b>:\n    <<>>"
    - "post build failed for 'a/b': envsubst error: YAMLToJSON: <<>>"
    - "{helm} found in Chart.yaml, but missing in charts/ directory: <<>>"
    - "{helm} unable to build kubernetes objects from release manifest: error parsing : error converting YAML to JSON: <<>>"
  MissingReference:
    - "cannot get sops decryption Secret 'a/b': secrets \"b\" not found"
    - "failed to configure authentication options: failed to get secret 'a/b': secrets \"b\" not found"
    - "Source 'GitRepository/a' not found"
    - "post build failed for 'a/b': substitute from 'ConfigMap/vars' error: configmaps \"vars\" not found"
    - "could not resolve Secret chart values reference 'a/b' with key 'k': key not found"
    - "failed to get secret 'a/b': Secret \"b\" not found"
  Forbidden:
    - "can't access 'GitRepository/a/b', cross-namespace references have been blocked"
    - "failed to get secret 'a/b': secrets \"b\" is forbidden: User \"u\" cannot get resource \"secrets\""
  DecryptionFailed:
    - "Secret/lab/db is SOPS encrypted, configuring decryption is required for this secret to be reconciled"
    - "error decrypting env sources: cannot get sops data key: <<>>"
    - "failed to decrypt secret 'a': <<>>"
  MissingNamespace: ["ConfigMap/a namespace not specified: the server could not find the requested resource"]
  ReleaseLocked: ["{helm} another operation (install/upgrade/rollback) is in progress"]
  OwnedElsewhere:
    - "{helm} conflict occurred while applying object lab/web apps/v1, Kind=Deployment: <<>>"
    - "Helm install failed: rendered manifests contain a resource that already exists. Unable to continue with install: Role \"a\" in namespace \"lab\" exists and cannot be imported into the current release: <<>>"
  HookFailed:
    - "{helm} pre-upgrade hooks failed: 1 error occurred:\n\t* job migrate failed: <<>>"
    - "{helm} post-upgrade hooks failed: warning: Hook post-upgrade web/job.yaml failed: jobs.batch \"<<q>>\" already exists"
  WorkloadNotReady:
    - "{helm} resource Deployment/lab/web not ready. status: InProgress, message: <<>>"
    - "Helm install failed: timed out waiting for the condition\n\nLast Helm logs:\n\n<<>>"
    - "Helm rollback to previous release a/b.v1 with chart b@1 failed: release b failed: context deadline exceeded"
    - "Health check timed out for Deployment '<<>>'"
  NoDeployedRelease:
    - "Helm upgrade failed: \"<<q>>\" has no deployed releases"
  InvalidValues:
    - "could not resolve ConfigMap chart values reference 'a/b' with key 'k': error converting YAML to JSON: <<>>"
  TooLarge:
    - "Could not load chart: decompressed chart file \"<<q>>\" is larger than the maximum file size 5242880"
  WrongRepositoryType:
    - '{chart} Get "oci://h.example/<<q>>": unsupported protocol scheme "oci"'
    - "invalid Helm repository URL: 'oci' URL scheme cannot be used with 'default' HelmRepository type"
  SourceControllerUnreachable:
    - 'Get "http://source-controller.flux-system/a.tgz": {refused}'
    - 'failed to download artifact from http://h.example/a.tar.gz, error: Get "http://h.example/a.tar.gz": {refused}'
  InvalidManifest:
    - "validation failed: namespace/a configured (dry run)\nservice/b created (server dry run)\nerror: error validating \"a.yaml\": error validating data: ValidationError(Service.spec): <<>>"
  ImmutableField:
    - "Secret/lab/a invalid, error: secret is immutable"
  ClusterUnreachable:
    - "apply failed: Unable to connect to the server: {refused}"
  null:
    - "{helm} failed to create resource: context deadline exceeded"
    - "Could not determine release state: context deadline exceeded"
    - "Helm uninstall failed for release a/b.v1 with chart b@1: context deadline exceeded"
    - "{digest} unexpected status code 400 Bad Request: <<>>"
    - "failed to download archive: file not found"
    - "ConfigMap/lab/a metadata.managedFields cleanup failed: <<>>"
    - "Secret/lab/a dry-run failed, reason: Forbidden, error: data values must be of type string"
    - "{helm} failed to try something new: timed out waiting for the condition"
    - 'failed to try something new: Get "https://h.example": {refused}'
