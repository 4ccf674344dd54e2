{{- if .Values.fleet.enabled -}}
{{- $args := list "fleet" -}}
{{- range .Values.fleet.states }}{{ $args = append $args (print "--state=" .) }}{{ end -}}
{{- range .Values.fleet.contexts }}{{ $args = append $args (print "--context=" .) }}{{ end -}}
{{- $job := dict "root" . "component" "fleet" "args" $args "config" (include "drift-reporter.fleetConfig" .) -}}
# An account of its own, so that only this job can be given every cluster's state. It has no RBAC.
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "drift-reporter.metadata" (list . "-fleet") | nindent 2 }}
  {{- with .Values.fleet.serviceAccount.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
---
apiVersion: batch/v1
kind: CronJob
metadata: {{- include "drift-reporter.metadata" (list . "-fleet") | nindent 2 }}
spec:
  schedule: {{ quote .Values.fleet.schedule }}
  # A late digest is better than none.
  startingDeadlineSeconds: 3600
  {{- include "drift-reporter.cronJobSpec" $job | nindent 2 }}
{{- end }}
