# The rest of what a run lists by default: Flux's sources, and ApplicationSets.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: drift-reporter-sources
rules:
  - apiGroups: [argoproj.io]
    resources: [applicationsets]
    verbs: [list]
  - apiGroups: [source.toolkit.fluxcd.io]
    resources:
      [gitrepositories, ocirepositories, buckets, helmrepositories, helmcharts, externalartifacts]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: drift-reporter-sources
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: drift-reporter-sources
subjects:
  - kind: ServiceAccount
    name: drift-reporter
    namespace: drift-reporter
