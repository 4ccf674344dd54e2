# A made-up export for docs/guides, cut down to the fields that matter.
# Three apps, all synced.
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
      sync: {status: Synced, revision: 77ab03f19c5e42d8b6a0e7f3241d95c8be60a4d7}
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
