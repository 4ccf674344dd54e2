# The rest of what a run lists by default: ApplicationSets, Flux's sources and its add-ons' kinds.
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
  - apiGroups: [source.extensions.fluxcd.io]
    resources: [artifactgenerators]
    verbs: [list]
  - apiGroups: [image.toolkit.fluxcd.io]
    resources: [imagerepositories, imagepolicies, imageupdateautomations]
    verbs: [list]
  - apiGroups: [fluxcd.controlplane.io]
    resources: [fluxinstances, resourcesets, resourcesetinputproviders]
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
