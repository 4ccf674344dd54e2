{{- include "drift-reporter.checks" . -}}
apiVersion: v1
kind: ConfigMap
metadata: {{- include "drift-reporter.metadata" (list . "-config") | nindent 2 }}
data:
  config.yaml: | {{- include "drift-reporter.config" . | nindent 4 }}
  {{- if .Values.fleet.enabled }}
  fleet.yaml: | {{- include "drift-reporter.fleetConfig" . | nindent 4 }}
  {{- end }}
{{- with .Values.templates }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- include "drift-reporter.metadata" (list $ "-templates") | nindent 2 }}
data: {{ toJson . }}
{{- end }}
