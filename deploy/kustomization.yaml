# kubectl apply -k deploy. For --deep, also apply rbac-deep.yaml. See docs/deploy.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespace.yaml
  - serviceaccount.yaml
  - rbac-gitops.yaml
  - rbac-sources.yaml
  - rbac-state.yaml
  - state.yaml
  - config.yaml
  - cronjob.yaml
