# Gives the roles of ../rbac-{gitops,sources,deep}.yaml to the function's EKS access entry.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: drift-reporter-lambda-gitops
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: drift-reporter-gitops
subjects:
  - apiGroup: rbac.authorization.k8s.io
    kind: Group
    name: drift-reporter
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: drift-reporter-lambda-sources
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: drift-reporter-sources
subjects:
  - apiGroup: rbac.authorization.k8s.io
    kind: Group
    name: drift-reporter
---
# This grants nothing until rbac-deep.yaml is applied.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: drift-reporter-lambda-deep
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: drift-reporter-deep
subjects:
  - apiGroup: rbac.authorization.k8s.io
    kind: Group
    name: drift-reporter
