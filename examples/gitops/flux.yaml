# Installs the chart through Flux. Change the repository, the image and the cluster's name,
# and create the Secret drift-reporter, with the key SLACK_WEBHOOK_URL, outside Git.
apiVersion: v1
kind: Namespace
metadata:
  name: drift-reporter
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata:
  name: drift-reporter
  namespace: drift-reporter
spec:
  interval: 1h
  url: https://git.example.com/platform/drift-reporter.git
  ref: {branch: main}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: drift-reporter
  namespace: drift-reporter
spec:
  interval: 1h
  chart:
    spec:
      chart: deploy/chart
      reconcileStrategy: Revision
      sourceRef: {kind: GitRepository, name: drift-reporter}
  # Never set upgrade.force: it would overwrite the state ConfigMap with the chart's empty one.
  values:
    cluster: prod-eu
    image: {repository: registry.example.com/drift-reporter}
    existingSecret: drift-reporter
