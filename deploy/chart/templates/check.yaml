{{- $pod := include "drift-reporter.pod" (dict "root" . "component" "check" "args" (list "check" "--send-test")) | fromYaml -}}
{{- $hook := dict "helm.sh/hook" "test" "helm.sh/hook-delete-policy" "before-hook-creation" -}}
# Made only by `helm test`.
apiVersion: v1
kind: Pod
metadata:
  name: {{ include "drift-reporter.name" . }}-check
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- toYaml $pod.metadata.labels | nindent 4 }}
  annotations: {{- merge $hook ($pod.metadata.annotations | default dict) | toYaml | nindent 4 }}
spec: {{- toYaml $pod.spec | nindent 2 }}
