{{/* The rules for config.extra_kinds, under `Namespaced` and `Cluster`. A chart has no discovery. */}}
{{- define "drift-reporter.extraRules" -}}
{{- $builtIn := dict
  "ResourceSet" (dict "group" "fluxcd.controlplane.io" "plural" "resourcesets")
  "FluxInstance" (dict "group" "fluxcd.controlplane.io" "plural" "fluxinstances")
  "ImageUpdateAutomation" (dict "group" "image.toolkit.fluxcd.io" "plural" "imageupdateautomations")
  "Terraform" (dict "group" "infra.contrib.fluxcd.io" "plural" "terraforms")
-}}
{{- $entries := (.Values.config | default dict).extra_kinds | default list -}}
{{- $rules := dict "Namespaced" list "Cluster" list -}}
{{- range $index, $entry := ternary $entries (list $entries) (kindIs "slice" $entries) -}}
{{- $at := printf "config.extra_kinds[%d]" $index -}}
{{- if kindIs "string" $entry -}}
{{- $entry = merge (dict "scope" "Namespaced") (get $builtIn $entry) -}}
{{- end -}}
{{- if not (regexMatch "^[a-z0-9][-a-z0-9.]*$" (toString $entry.group)) -}}
{{- fail (print $at ".group: write the API group without a version, such as example.com") -}}
{{- end -}}
{{- if not (regexMatch "^[a-z0-9][-a-z0-9]*$" (toString $entry.plural)) -}}
{{- fail (print $at ": the chart needs `plural` to grant list; copy the name from `kubectl api-resources`") -}}
{{- end -}}
{{- if and $.Values.namespaces (not $entry.scope) -}}
{{- fail (print $at ": with `namespaces` the chart needs `scope`; write Namespaced or Cluster") -}}
{{- end -}}
{{- $scope := ternary $entry.scope "Cluster" (not (empty $.Values.namespaces)) -}}
{{- $rule := dict "apiGroups" (list $entry.group) "resources" (list $entry.plural) "verbs" (list "list") -}}
{{- $_ := set $rules $scope (append (get $rules $scope) $rule) -}}
{{- end -}}
{{- toYaml $rules -}}
{{- end -}}
