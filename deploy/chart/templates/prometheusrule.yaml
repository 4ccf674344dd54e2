{{- if (.Values.prometheusRule).enabled -}}
{{- $rule := .Values.prometheusRule -}}
{{- $cluster := .Values.cluster -}}
{{- $pushed := printf "job=%q,cluster=%q" (((.Values.config).metrics).job | default "drift-reporter" | toString) $cluster -}}
{{- $scraped := printf "job=%q,namespace=%q" (include "drift-reporter.name" .) .Release.Namespace -}}
{{- $ours := printf "{%s}" ($rule.selector | default (ternary $scraped $pushed (eq .Values.mode "Deployment"))) -}}
{{- /* Over replicas, the best one counts: any of them can do the work. */ -}}
{{- $lastRun := print "drift_reporter_last_run_timestamp_seconds" $ours -}}
{{- $dead := printf "time() - max(%s) > %d or absent(max(%s))" $lastRun (int $rule.deadAfterSeconds) $lastRun -}}
{{- $blind := printf "max(drift_reporter_cluster_readable%s) == 0 or max by (kind) (drift_reporter_kind_readable%s) == 0 or min by (kind) (drift_reporter_frozen_objects%s) > 0" $ours $ours $ours -}}
{{- $undelivered := printf "min by (sink) (drift_reporter_sink_failing%s) == 1" $ours -}}
{{- $failing := printf "min(drift_reporter_last_run_failed%s) == 1 unless on () (%s or %s)" $ours $blind $undelivered -}}
{{- $alerts := list
  (list "Dead" $dead "has stopped running" "No drift is being reported. Look at its CronJob or Deployment.")
  (list "Blind" $blind "cannot see {{ or $labels.kind \"the cluster\" }}" "A list fails or is forbidden, or statuses are frozen. Run `drift-reporter check`.")
  (list "NotDelivering" $undelivered "cannot deliver to {{ $labels.sink }}" "The sink is down, or rejects every event. Run `drift-reporter status`.")
  (list "Failing" $failing "fails at every run" "Its state, config or heartbeat may be at fault. Read its log.")
-}}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{- include "drift-reporter.metadataWith" (list . $rule.labels) | nindent 2 }}
spec:
  groups:
    - name: drift-reporter
      rules:
        {{- range $alerts }}
        - alert: DriftReporter{{ index . 0 }}
          expr: {{ index . 1 | quote }}
          for: {{ $rule.for }}
          labels: {{- merge (dict) ($rule.alertLabels | default dict) (dict "cluster" $cluster) | toYaml | nindent 12 }}
          annotations:
            summary: {{ printf "drift-reporter in %s %s" $cluster (index . 2) | quote }}
            description: {{ index . 3 | quote }}
        {{- end }}
{{- end }}
