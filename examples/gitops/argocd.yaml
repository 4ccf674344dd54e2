# Installs the chart through Argo CD. Change the repository, the image and the cluster's name,
# and create the Secret drift-reporter, with the key SLACK_WEBHOOK_URL, outside Git.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: drift-reporter
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://git.example.com/platform/drift-reporter.git
    targetRevision: main
    path: deploy/chart
    helm:
      valuesObject:
        cluster: prod-eu
        image: {repository: registry.example.com/drift-reporter}
        existingSecret: drift-reporter
  destination:
    server: https://kubernetes.default.svc
    namespace: drift-reporter
  syncPolicy:
    automated: {prune: true, selfHeal: true}
    managedNamespaceMetadata:
      labels:
        pod-security.kubernetes.io/enforce: restricted
    # Never add Replace=true: it would overwrite the state ConfigMap with the empty one in Git.
    syncOptions: [CreateNamespace=true]
