{{/* A CronJob's name may have 52 characters, and "-fleet" takes six. */}}
{{- define "drift-reporter.name" -}}
{{- $name := ternary .Release.Name (printf "%s-drift-reporter" .Release.Name) (contains "drift-reporter" .Release.Name) -}}
{{- .Values.fullnameOverride | default $name | trunc 46 | trimSuffix "-" -}}
{{- end -}}

{{/* For objects outside the release's namespace, where two tenants' releases could share a name. */}}
{{- define "drift-reporter.sharedName" -}}
{{- include "drift-reporter.name" . -}}
{{- if ne .Release.Namespace "drift-reporter" }}-{{ .Release.Namespace }}{{ end -}}
{{- end -}}

{{- define "drift-reporter.serviceAccount" -}}
{{- .Values.serviceAccount.name | default (include "drift-reporter.name" .) -}}
{{- end -}}

{{/* Empty when there is no Secret. */}}
{{- define "drift-reporter.secret" -}}
{{- if .Values.slack.webhookUrl -}}
{{ include "drift-reporter.name" . }}-slack
{{- else -}}
{{ .Values.existingSecret }}
{{- end -}}
{{- end -}}

{{- define "drift-reporter.selector" -}}
app.kubernetes.io/name: drift-reporter
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "drift-reporter.ownLabels" -}}
{{ include "drift-reporter.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end -}}

{{/* The chart's own win over commonLabels: Pods are selected, and the state is found, by them. */}}
{{- define "drift-reporter.labels" -}}
{{- merge (include "drift-reporter.ownLabels" . | fromYaml) (.Values.commonLabels | default dict) | toYaml -}}
{{- end -}}

{{/* Takes the root context and more labels, such as those by which Prometheus picks an object. */}}
{{- define "drift-reporter.metadataWith" -}}
{{- $metadata := include "drift-reporter.metadata" (list (first .) "") | fromYaml -}}
{{- $own := include "drift-reporter.selector" (first .) | fromYaml -}}
{{- $_ := set $metadata "labels" (merge $own (last . | default dict) $metadata.labels) -}}
{{- toYaml $metadata -}}
{{- end -}}

{{/* Takes the root context and a suffix for the name. */}}
{{- define "drift-reporter.metadata" -}}
{{- $root := first . -}}
name: {{ include "drift-reporter.name" $root }}{{ last . }}
namespace: {{ $root.Release.Namespace | quote }}
labels: {{- include "drift-reporter.labels" $root | nindent 2 }}
{{- end -}}
