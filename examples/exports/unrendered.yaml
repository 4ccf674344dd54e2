# A made-up export for docs/guides, cut down to the fields that matter.
# On 2026-06-01 search stopped rendering at 09:03.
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
      sync: {status: Synced, revision: 77ab03f19c5e42d8b6a0e7f3241d95c8be60a4d7}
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
