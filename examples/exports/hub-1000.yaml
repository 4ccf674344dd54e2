# A made-up export for docs/guides, cut down to the fields that matter.
# The hub at 10:00. The syncs of billing and of a preview have just failed.
apiVersion: v1
kind: List
items:
  - apiVersion: argoproj.io/v1alpha1
    kind: AppProject
    metadata:
      namespace: argocd
      name: shop
      annotations: {notifications.argoproj.io/subscribe.on-sync-failed.slack: team-shop}
  - apiVersion: argoproj.io/v1alpha1
    kind: AppProject
    metadata:
      namespace: argocd
      name: search
      annotations: {drift-reporter/slack-channel: team-search}
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata:
      namespace: argocd
      name: billing
    spec:
      project: shop
      source: {repoURL: "https://git.example.com/deploy.git", path: billing}
      destination: {name: prod-eu, namespace: shop}
      syncPolicy: {automated: {selfHeal: true}}
    status:
      sync: {status: OutOfSync, revision: 4c1d9e2f6b0a47d3958e21c7aa40f3b6d8e5c912}
      operationState:
        phase: Failed
        finishedAt: "2026-06-01T09:58:00Z"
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
      name: checkout
    spec:
      project: shop
      source: {repoURL: "https://git.example.com/deploy.git", path: checkout}
      destination: {name: prod-eu, namespace: shop}
      syncPolicy: {automated: {selfHeal: true}}
    status:
      sync: {status: Synced, revision: 77ab03f19c5e42d8b6a0e7f3241d95c8be60a4d7}
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata:
      namespace: argocd
      name: billing-pr-412
      labels: {env: preview}
    spec:
      project: shop
      source: {repoURL: "https://git.example.com/deploy.git", path: billing-pr-412}
      destination: {name: dev, namespace: pr-412}
      syncPolicy: {automated: {selfHeal: true}}
    status:
      sync: {status: OutOfSync, revision: 4c1d9e2f6b0a47d3958e21c7aa40f3b6d8e5c912}
      operationState:
        phase: Failed
        finishedAt: "2026-06-01T09:57:00Z"
        syncResult:
          resources:
            - kind: Service
              namespace: pr-412
              name: billing
              status: SyncFailed
              message: 'Service "billing" is invalid: spec.ports[0].name: Invalid value: "HTTP"'
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata:
      namespace: argocd
      name: indexer
    spec:
      project: search
      source: {repoURL: "https://git.example.com/deploy.git", path: indexer}
      destination: {name: prod-eu, namespace: search}
      syncPolicy: {automated: {selfHeal: true}}
    status:
      sync: {status: Synced, revision: 77ab03f19c5e42d8b6a0e7f3241d95c8be60a4d7}
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata:
      namespace: argocd
      name: query
    spec:
      project: search
      source: {repoURL: "https://git.example.com/deploy.git", path: query}
      destination: {name: staging, namespace: search}
      syncPolicy: {automated: {selfHeal: true}}
    status:
      sync: {status: Synced, revision: 77ab03f19c5e42d8b6a0e7f3241d95c8be60a4d7}
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata:
      namespace: argocd
      name: ingress
      annotations: {notifications.argoproj.io/subscribe.slack: general}
    spec:
      project: default
      source: {repoURL: "https://git.example.com/deploy.git", path: ingress}
      destination: {name: prod-eu, namespace: ingress}
      syncPolicy: {automated: {selfHeal: true}}
    status:
      sync: {status: OutOfSync, revision: 4c1d9e2f6b0a47d3958e21c7aa40f3b6d8e5c912}
      operationState:
        phase: Failed
        finishedAt: "2026-05-29T15:00:00Z"
        syncResult:
          resources:
            - kind: Service
              namespace: ingress
              name: ingress
              status: SyncFailed
              message: 'Service "ingress" is invalid: spec.ports[0].name: Invalid value: "HTTP"'
