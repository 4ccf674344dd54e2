# A made-up export for docs/guides, cut down to the fields that matter.
# On 2026-06-01 the sync of billing failed at 09:02, and search stopped rendering at 09:03.
apiVersion: v1
kind: List
items:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata:
      namespace: argocd
      name: billing
    spec:
      project: default
      source: {repoURL: "https://git.example.com/deploy.git", path: billing}
      destination: {name: in-cluster, namespace: shop}
      syncPolicy: {automated: {selfHeal: true}}
    status:
      sync: {status: OutOfSync, revision: 4c1d9e2f6b0a47d3958e21c7aa40f3b6d8e5c912}
      operationState:
        phase: Failed
        finishedAt: "2026-06-01T09:02:00Z"
        syncResult:
          resources:
            - kind: Service
              namespace: shop
              name: billing
              status: SyncFailed
              message: 'Service "billing" is invalid: spec.ports[0].name: Invalid value: "HTTP"'
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata:
      namespace: argocd
      name: search
    spec:
      project: default
      source: {repoURL: "https://git.example.com/deploy.git", path: search}
      destination: {name: in-cluster, namespace: search}
      syncPolicy: {automated: {selfHeal: true}}
    status:
      sync: {status: Unknown}
      history: [{revision: 77ab03f19c5e42d8b6a0e7f3241d95c8be60a4d7, deployedAt: "2026-05-29T08:00:00Z"}]
      conditions:
        - type: ComparisonError
          lastTransitionTime: "2026-06-01T09:03:00Z"
          message: >-
            Failed to load target state: failed to generate manifest for source 1 of 1: rpc error:
            code = FailedPrecondition desc = Failed to unmarshal "deployment.yaml":
            error converting YAML to JSON: yaml: line 12: did not find expected key
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata:
      namespace: argocd
      name: storefront
    spec:
      project: default
      source: {repoURL: "https://git.example.com/deploy.git", path: storefront}
      destination: {name: in-cluster, namespace: shop}
      syncPolicy: {automated: {selfHeal: true}}
    status:
      sync: {status: Synced, revision: 77ab03f19c5e42d8b6a0e7f3241d95c8be60a4d7}
