# All that a run writes: its own state, in one named ConfigMap.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: drift-reporter-state
  namespace: drift-reporter
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [drift-reporter-state]
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: drift-reporter-state
  namespace: drift-reporter
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: drift-reporter-state
subjects:
  - kind: ServiceAccount
    name: drift-reporter
    namespace: drift-reporter
