{{- with .Values.slack.webhookUrl -}}
apiVersion: v1
kind: Secret
metadata: {{- include "drift-reporter.metadata" (list $ "-slack") | nindent 2 }}
data:
  SLACK_WEBHOOK_URL: {{ trim . | b64enc | quote }}
{{- end }}
