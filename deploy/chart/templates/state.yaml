{{- if not (.Values.config).state -}}
# Shipped without data, so that an upgrade leaves what the runs have stored.
apiVersion: v1
kind: ConfigMap
metadata: {{- include "drift-reporter.metadata" (list . "-state") | nindent 2 }}
{{- if .Values.rbac.create }}
{{- $name := print (include "drift-reporter.name" .) "-state" }}
{{- $rule := dict "apiGroups" (list "") "resources" (list "configmaps") "resourceNames" (list $name) "verbs" (list "get" "update") }}
{{ include "drift-reporter.grant" (dict "root" . "name" $name "namespace" .Release.Namespace "rules" (list $rule)) }}
{{- end }}
{{- end }}
