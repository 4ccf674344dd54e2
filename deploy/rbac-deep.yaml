# For --deep, which also lists AppProjects. It includes the rules of rbac-sources.yaml, so that
# it and rbac-gitops.yaml are enough.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: drift-reporter-deep
rules:
  - apiGroups: [argoproj.io]
    resources: [appprojects, applicationsets]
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
  name: drift-reporter-deep
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: drift-reporter-deep
subjects:
  - kind: ServiceAccount
    name: drift-reporter
    namespace: drift-reporter
