apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: shop
  namespace: argocd
spec:
  project: default
  source: {repoURL: https://git.example/shop.git, path: deploy}
  destination: {server: https://kubernetes.default.svc, namespace: shop}
  ignoreDifferences:
    - group: apps
      kind: Deployment
      jsonPointers:
        - /spec/replicas
        - /spec/template/spec
    - kind: Service
      jsonPointers:
        - /spec/clusterIP
status:
  resources:
    - {group: apps, version: v1, kind: Deployment, namespace: shop, name: web}
    - {version: v1, kind: Secret, namespace: shop, name: web}
