{{- if eq .Values.mode "Deployment" -}}
{{- $listen := printf "--listen=%s:%d" .Values.deployment.host (int .Values.deployment.port) -}}
{{- $args := list "serve" (print "--schedule=" .Values.schedule) (print "--timezone=" .Values.timeZone) $listen -}}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "drift-reporter.metadata" (list . "") | nindent 2 }}
spec:
  replicas: {{ .Values.deployment.replicas }}
  selector:
    matchLabels:
      {{- include "drift-reporter.selector" . | nindent 6 }}
      app.kubernetes.io/component: server
  template: {{- include "drift-reporter.pod" (dict "root" . "component" "server" "args" $args) | nindent 4 }}
---
apiVersion: v1
kind: Service
metadata: {{- include "drift-reporter.metadata" (list . "") | nindent 2 }}
spec:
  selector:
    {{- include "drift-reporter.selector" . | nindent 4 }}
    app.kubernetes.io/component: server
  ports:
    - {name: http, port: {{ .Values.deployment.port }}, targetPort: http}
{{- end }}
