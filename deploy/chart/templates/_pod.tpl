{{/* The metadata and spec of every Pod. Takes root, component and args. */}}
{{- define "drift-reporter.pod" -}}
{{- $root := .root -}}
{{- $values := $root.Values -}}
{{- $name := include "drift-reporter.name" $root -}}
{{- $secret := include "drift-reporter.secret" $root -}}
{{- $isFleet := eq .component "fleet" -}}
{{- $kubeconfigSecret := and $isFleet $values.fleet.kubeconfigSecret -}}
{{- $serves := eq (first .args) "serve" -}}
{{- $annotations := deepCopy ($values.podAnnotations | default dict) -}}
{{- if and $serves $values.slack.webhookUrl -}}
{{- /* A variable is read only at the start, so a new URL must replace the Pod. */ -}}
{{- $_ := set $annotations "checksum/slack" (sha256sum $values.slack.webhookUrl) -}}
{{- end -}}
{{- $labels := include "drift-reporter.ownLabels" $root | fromYaml -}}
{{- $_ := set $labels "app.kubernetes.io/component" .component -}}
metadata:
  labels: {{- merge $labels ($values.podLabels | default dict) ($values.commonLabels | default dict) | toYaml | nindent 4 }}
  {{- with $annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  restartPolicy: {{ ternary "Always" "Never" $serves }}
  serviceAccountName: {{ ternary (print $name "-fleet") (include "drift-reporter.serviceAccount" $root) $isFleet }}
  automountServiceAccountToken: {{ not $isFleet }}
  {{- /* A Service named drift-reporter would add DRIFT_REPORTER_* variables. */}}
  enableServiceLinks: false
  {{- /* After SIGTERM a run needs up to 15 seconds to record what it has sent. */}}
  terminationGracePeriodSeconds: 30
  securityContext: {{- toYaml $values.podSecurityContext | nindent 4 }}
  {{- range $key := list "imagePullSecrets" "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
  {{- with get $values $key }}
  {{ $key }}: {{- toYaml . | nindent 4 }}
  {{- end }}
  {{- end }}
  containers:
    - name: drift-reporter
      {{- with $values.image }}
      {{- $version := ternary (print "@" .digest) (print ":" (.tag | default $root.Chart.AppVersion)) (not (empty .digest)) }}
      image: {{ print .repository $version | quote }}
      imagePullPolicy: {{ .pullPolicy }}
      {{- end }}
      args: {{- toYaml .args | nindent 8 }}
      env:
        - name: DRIFT_REPORTER_CONFIG
          value: /etc/drift-reporter/config/{{ ternary "fleet" "config" $isFleet }}.yaml
        {{- with $values.env }}{{ toYaml . | nindent 8 }}{{ end }}
      {{- with $secret }}
      envFrom:
        - secretRef: {name: {{ quote . }}}
      {{- end }}
      {{- if $serves }}
      ports:
        - {name: http, containerPort: {{ $values.deployment.port }}}
      startupProbe:
        httpGet: {path: /healthz, port: http}
        periodSeconds: 2
        timeoutSeconds: 5
        failureThreshold: 60
      livenessProbe:
        httpGet: {path: /healthz, port: http}
        periodSeconds: 30
        timeoutSeconds: 5
      {{- end }}
      resources: {{- toYaml $values.resources | nindent 8 }}
      securityContext: {{- toYaml $values.securityContext | nindent 8 }}
      volumeMounts:
        - {name: config, mountPath: /etc/drift-reporter/config, readOnly: true}
        {{- if $secret }}
        - {name: secrets, mountPath: /etc/drift-reporter/secrets, readOnly: true}
        {{- end }}
        {{- if $kubeconfigSecret }}
        - {name: fleet, mountPath: /etc/drift-reporter/fleet, readOnly: true}
        {{- end }}
        {{- if $values.templates }}
        - {name: templates, mountPath: /etc/drift-reporter/templates, readOnly: true}
        {{- end }}
        - {name: tmp, mountPath: /tmp}
        {{- with $values.extraVolumeMounts }}{{ toYaml . | nindent 8 }}{{ end }}
  volumes:
    - name: config
      configMap: {name: {{ $name }}-config}
    {{- with $secret }}
    - name: secrets
      secret: {secretName: {{ quote . }}}
    {{- end }}
    {{- with $kubeconfigSecret }}
    - name: fleet
      secret: {secretName: {{ quote . }}}
    {{- end }}
    {{- if $values.templates }}
    - name: templates
      configMap: {name: {{ $name }}-templates}
    {{- end }}
    - name: tmp
      emptyDir: {sizeLimit: 16Mi}
    {{- with $values.extraVolumes }}{{ toYaml . | nindent 4 }}{{ end }}
{{- end -}}

{{/* What both CronJobs share. Takes the same, and config: the YAML that the job will read. */}}
{{- define "drift-reporter.cronJobSpec" -}}
{{- $values := .root.Values -}}
timeZone: {{ quote $values.timeZone }}
{{- if $values.cronJob.suspend }}
suspend: true
{{- end }}
concurrencyPolicy: Forbid
successfulJobsHistoryLimit: 1
failedJobsHistoryLimit: 3
jobTemplate:
  spec:
    {{- /* A run retries by itself; a second Pod could only repeat what the first has sent. */}}
    backoffLimit: 0
    {{- $deadline := include "drift-reporter.seconds" ((fromYaml .config).deadline | default "4m") }}
    activeDeadlineSeconds: {{ add $deadline $values.cronJob.startupSeconds }}
    template: {{- include "drift-reporter.pod" . | nindent 6 }}
{{- end -}}
