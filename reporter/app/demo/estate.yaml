# A made-up estate as of 2026-06-01T12:00:00Z. Its URLs and messages must never be printed.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {namespace: shop, name: billing}
spec:
  source: {repoURL: "https://deploy:not-a-real-token@git.example.com/shop.git", path: billing}
  destination: {name: prod-eu, namespace: payments}
  syncPolicy: {automated: {}}
status:
  sync: {status: OutOfSync, revision: 4c1d9e2f6b0a47d3958e21c7aa40f3b6d8e5c912}
  operationState:
    phase: Failed
    finishedAt: "2026-06-01T11:48:00Z"
    syncResult:
      resources:
        - kind: Service
          namespace: payments
          name: billing
          status: SyncFailed
          message: 'Service "billing" is invalid: spec.ports[0].name: Invalid value: "not-a-real-token"'
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {namespace: shop, name: search}
spec:
  syncPolicy: {automated: {selfHeal: true}}
status:
  sync: {status: OutOfSync, revision: 77ab03f19c5e42d8b6a0e7f3241d95c8be60a4d7}
  operationState: {phase: Succeeded, finishedAt: "2026-06-01T11:56:00Z"}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {namespace: shop, name: storefront}
spec:
  syncPolicy: {automated: {}}
status:
  sync: {status: Synced, revision: 77ab03f19c5e42d8b6a0e7f3241d95c8be60a4d7}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {namespace: shop, name: accounts}
spec:
  syncPolicy: {automated: {}}
status:
  sync: {status: Synced, revision: 77ab03f19c5e42d8b6a0e7f3241d95c8be60a4d7}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {namespace: flux-system, name: base}
spec: {path: ./base}
status:
  lastAttemptedRevision: main@sha1:4c1d9e2f6b0a47d3958e21c7aa40f3b6d8e5c912
  lastAppliedRevision: main@sha1:77ab03f19c5e42d8b6a0e7f3241d95c8be60a4d7
  conditions:
    - type: Ready
      status: "False"
      reason: BuildFailed
      lastTransitionTime: "2026-06-01T11:58:00Z"
      message: "decryption failed for 'Secret/flux-system/db': not-a-real-token"
  history:
    - {lastReconciled: "2026-05-29T08:00:00Z", lastReconciledStatus: ReconciliationSucceeded}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {namespace: flux-system, name: ingress}
spec: {path: ./ingress}
status:
  lastAttemptedRevision: main@sha1:4c1d9e2f6b0a47d3958e21c7aa40f3b6d8e5c912
  lastAppliedRevision: main@sha1:4c1d9e2f6b0a47d3958e21c7aa40f3b6d8e5c912
  conditions:
    - {type: Ready, status: "True", lastTransitionTime: "2026-06-01T11:55:00Z"}
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {namespace: flux-system, name: tenants}
spec: {url: "https://deploy:not-a-real-token@git.example.com/tenants.git"}
status:
  artifact: {revision: main@sha1:77ab03f19c5e42d8b6a0e7f3241d95c8be60a4d7}
  conditions:
    - type: Ready
      status: "False"
      reason: GitOperationFailed
      lastTransitionTime: "2026-06-01T11:59:00Z"
      message: >-
        failed to checkout and determine revision: unable to list remote for
        'https://deploy:not-a-real-token@git.example.com/tenants.git': authentication required
    - {type: FetchFailed, status: "True", reason: GitOperationFailed, lastTransitionTime: "2026-05-28T09:00:00Z"}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {namespace: data, name: cache}
status:
  lastAttemptedRevision: 19.6.4
  history: [{version: 8, status: deployed, chartVersion: 19.5.0}]
  conditions:
    - {type: Stalled, status: "True", reason: RetriesExceeded, lastTransitionTime: "2026-06-01T11:20:00Z"}
    - {type: Ready, status: "False", reason: RollbackSucceeded, lastTransitionTime: "2026-06-01T11:20:00Z"}
    - type: Released
      status: "False"
      reason: UpgradeFailed
      message: >-
        Helm upgrade failed for release data/cache with chart redis@19.6.4:
        timeout waiting for: [StatefulSet/data/cache status: 'InProgress']
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {namespace: data, name: queue}
status:
  conditions:
    - {type: Ready, status: "True", lastTransitionTime: "2026-05-20T10:00:00Z"}
