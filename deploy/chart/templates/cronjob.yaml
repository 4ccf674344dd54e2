{{- if eq .Values.mode "CronJob" -}}
{{- $job := dict "root" . "component" "reporter" "args" (list "run") "config" (include "drift-reporter.config" .) -}}
apiVersion: batch/v1
kind: CronJob
metadata: {{- include "drift-reporter.metadata" (list . "") | nindent 2 }}
spec:
  schedule: {{ quote .Values.schedule }}
  startingDeadlineSeconds: 240
  {{- include "drift-reporter.cronJobSpec" $job | nindent 2 }}
{{- end }}
