{{- if .Values.fleet.reader -}}
{{- $name := print (include "drift-reporter.name" .) "-reader" -}}
apiVersion: v1
kind: ServiceAccount
metadata: {{- include "drift-reporter.metadata" (list . "-reader") | nindent 2 }}
automountServiceAccountToken: false
---
# Kubernetes fills in a token that lasts until this Secret is deleted.
apiVersion: v1
kind: Secret
type: kubernetes.io/service-account-token
metadata:
  {{- include "drift-reporter.metadata" (list . "-reader") | nindent 2 }}
  annotations:
    kubernetes.io/service-account.name: {{ $name }}
{{- if .Values.rbac.create }}
{{- $state := print (include "drift-reporter.name" .) "-state" }}
{{- $rule := dict "apiGroups" (list "") "resources" (list "configmaps") "resourceNames" (list $state) "verbs" (list "get") }}
{{ include "drift-reporter.grant" (dict "root" . "name" $name "account" $name "namespace" .Release.Namespace "rules" (list $rule)) }}
{{- end }}
{{- end }}
