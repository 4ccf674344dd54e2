apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: db, namespace: argocd}
spec:
  project: default
  source: {repoURL: https://git.example/db.git, path: deploy}
  destination: {server: https://kubernetes.default.svc, namespace: shop}
status:
  sync: {status: OutOfSync, revision: 97b5dea0b13f20897ba46aa10a4e5bfb8cdf2ba1}
  operationState:
    phase: Succeeded
    finishedAt: "2026-12-25T06:30:00Z"
    syncResult: {revision: 97b5dea0b13f20897ba46aa10a4e5bfb8cdf2ba1}
  resources:
    - {version: v1, kind: Service, namespace: shop, name: db, status: OutOfSync}
