# An app whose newest commit has a manifest that the API server rejects.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: billing, namespace: argocd}
spec:
  project: default
  source: {repoURL: "https://github.com/acme/shop.git", path: billing, targetRevision: main}
  destination: {name: prod-eu, namespace: shop}
  syncPolicy: {automated: {}}
status:
  reconciledAt: "2026-06-01T11:59:00Z"
  sync: {status: OutOfSync, revision: 4c1d9e2f6b0a47d3958e21c7aa40f3b6d8e5c912}
  history:
    - {revision: 77ab03f19c5e42d8b6a0e7f3241d95c8be60a4d7, deployedAt: "2026-06-01T09:00:00Z"}
  operationState:
    phase: Failed
    startedAt: "2026-06-01T11:57:50Z"
    finishedAt: "2026-06-01T11:58:00Z"
    message: one or more objects failed to apply
    operation: {sync: {revision: 4c1d9e2f6b0a47d3958e21c7aa40f3b6d8e5c912}}
    syncResult:
      revision: 4c1d9e2f6b0a47d3958e21c7aa40f3b6d8e5c912
      resources:
        - kind: Service
          namespace: shop
          name: billing
          status: SyncFailed
          message: 'Service "billing" is invalid: spec.ports: Required value'
