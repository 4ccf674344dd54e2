{{- define "drift-reporter.rules" -}}
gitops:
  - {apiGroups: [argoproj.io], resources: [applications], verbs: [list]}
  - {apiGroups: [kustomize.toolkit.fluxcd.io], resources: [kustomizations], verbs: [list]}
  - {apiGroups: [helm.toolkit.fluxcd.io], resources: [helmreleases], verbs: [list]}
sources:
  - {apiGroups: [argoproj.io], resources: [applicationsets], verbs: [list]}
  - apiGroups: [source.toolkit.fluxcd.io]
    resources: [gitrepositories, ocirepositories, buckets, helmrepositories, helmcharts, externalartifacts]
    verbs: [list]
  - apiGroups: [source.extensions.fluxcd.io]
    resources: [artifactgenerators]
    verbs: [list]
  - apiGroups: [image.toolkit.fluxcd.io]
    resources: [imagerepositories, imagepolicies, imageupdateautomations]
    verbs: [list]
  - apiGroups: [fluxcd.controlplane.io]
    resources: [fluxinstances, resourcesets, resourcesetinputproviders]
    verbs: [list]
{{- if .Values.deep }}
deep:
  - {apiGroups: [argoproj.io], resources: [appprojects], verbs: [list]}
{{- end }}
{{- end -}}

{{- if .Values.rbac.create }}
{{- range $suffix, $rules := include "drift-reporter.rules" . | fromYaml }}
{{- $name := print (include "drift-reporter.sharedName" $) "-" $suffix }}
{{- range $namespace := $.Values.namespaces | default (list "") }}
{{ include "drift-reporter.grant" (dict "root" $ "name" $name "namespace" $namespace "rules" $rules) }}
{{- end }}
{{- end }}
{{- $name := print (include "drift-reporter.sharedName" .) "-extra" }}
{{- range $scope, $rules := include "drift-reporter.extraRules" . | fromYaml }}
{{- if $rules }}
{{- range $namespace := ternary (list "") $.Values.namespaces (eq $scope "Cluster") }}
{{ include "drift-reporter.grant" (dict "root" $ "name" $name "namespace" $namespace "rules" $rules) }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
