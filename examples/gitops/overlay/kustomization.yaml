# The Kustomize base with your image and config, for kubectl, Argo CD or a Flux Kustomization.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../../deploy
images:
  - name: drift-reporter
    newName: registry.example.com/drift-reporter
configMapGenerator:
  - name: drift-reporter-config
    namespace: drift-reporter
    behavior: replace
    files: [config.yaml]
    options: {disableNameSuffixHash: true}
