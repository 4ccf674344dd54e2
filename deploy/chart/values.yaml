# Required. The cluster's name in messages, ids and the stored state.
cluster: ""

image:
  # No image is published: build and push one (docs/deploy.md), and name it here.
  repository: drift-reporter
  # Defaults to the chart's appVersion. A digest wins over a tag.
  tag: ""
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

slack:
  # An incoming webhook. The chart keeps it in a Secret, as SLACK_WEBHOOK_URL.
  webhookUrl: ""
# Or a Secret of your own. Each key becomes a variable, and a file in /etc/drift-reporter/secrets.
existingSecret: ""

# Read more of each object (docs/deep.md). Also grants list on AppProjects.
deep: false
# Watch only these namespaces, with a Role in each and nothing cluster-wide.
namespaces: []
# Any other key of the config file. It lands in a ConfigMap: write secrets as {env: NAME}.
config: {}
# Message templates by file name, such as alert.j2.
templates: {}

# CronJob runs `run`. Deployment runs `serve`, which adds /healthz and /metrics.
mode: CronJob
schedule: "*/5 * * * *"
timeZone: UTC
cronJob:
  suspend: false
  # Added to config.deadline to give a Job's activeDeadlineSeconds.
  startupSeconds: 45
deployment:
  replicas: 1
  # On an IPv6-only cluster, write "[::]".
  host: 0.0.0.0
  port: 8080

fleet:
  # An account that may only get this cluster's state, and its token. For a fleet without S3.
  reader: false
  # A second CronJob, which sends one digest over many clusters' states. Enable it in one cluster.
  enabled: false
  schedule: "0 9 * * *"
  # Such as s3://BUCKET/PREFIX/
  states: []
  # Or the clusters to read, as contexts of the kubeconfig in this Secret of deploy/fleet-secret.sh.
  contexts: []
  kubeconfigSecret: ""
  # Replaces keys of `config` for this job: expected_clusters, quiet_after, sinks and so on.
  config: {}
  serviceAccount:
    annotations: {}

# For the Prometheus Operator. `labels` are those by which your Prometheus picks them up.
serviceMonitor:
  # Needs mode: Deployment.
  enabled: false
  interval: 1m
  labels: {}
prometheusRule:
  # Alerts on a reporter that is dead, blind or failing. A CronJob needs config.metrics.pushgateway.
  enabled: false
  labels: {}
  # Dead after this long without a run. Keep it above the schedule's longest gap.
  deadAfterSeconds: 1800
  # How long a fault must last.
  for: 15m
  alertLabels: {severity: warning}
  # Replaces the label matchers that pick this reporter's series, as in job="drift".
  selector: ""

serviceAccount:
  create: true
  name: ""
  annotations: {}
rbac:
  create: true

resources:
  requests: {cpu: 100m, memory: 96Mi}
  limits: {cpu: "1", memory: 256Mi}
podSecurityContext:
  runAsNonRoot: true
  seccompProfile: {type: RuntimeDefault}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}

env: []
extraVolumes: []
extraVolumeMounts: []
podAnnotations: {}
podLabels: {}
nodeSelector: {}
tolerations: []
affinity: {}
priorityClassName: ""
fullnameOverride: ""
# On every object of the chart's own, and its Pods.
commonLabels: {}
# More manifests, each an object or a string. They are rendered as templates.
extraObjects: []
