{{/* The rules that the schema cannot state, or cannot explain. */}}
{{- define "drift-reporter.checks" -}}
{{- $config := .Values.config | default dict -}}
{{- $fleet := .Values.fleet -}}
{{- $fleetConfig := $fleet.config | default dict -}}
{{- if not .Values.cluster -}}
{{- fail "cluster is required: name this cluster, as in --set cluster=prod-eu" -}}
{{- end -}}
{{- if regexMatch "[:@][^/]*$" .Values.image.repository -}}
{{- fail "image.repository: leave out the tag or digest, and set image.tag or image.digest" -}}
{{- end -}}
{{- range list "cluster" "deep" "namespaces" "templates" -}}
{{- if hasKey $config . -}}
{{- fail (printf "config.%s: set the chart's own value `%s`, which the RBAC and mounts follow" . .) -}}
{{- end -}}
{{- end -}}
{{- if and $config.state (not (hasPrefix "s3://" $config.state)) -}}
{{- fail "config.state: write s3://BUCKET/KEY, or leave it out to use the chart's ConfigMap" -}}
{{- end -}}
{{- $_ := include "drift-reporter.seconds" ($config.deadline | default "4m") -}}
{{- if not (or .Values.serviceAccount.create .Values.serviceAccount.name) -}}
{{- fail "serviceAccount.name is required when serviceAccount.create is false" -}}
{{- end -}}

{{- with .Values.slack.webhookUrl -}}
{{- if $.Values.existingSecret -}}
{{- fail "give slack.webhookUrl or existingSecret, not both; the Secret can hold SLACK_WEBHOOK_URL" -}}
{{- end -}}
{{- if not (regexMatch "^https?://\\S+$" (trim .)) -}}
{{- fail "slack.webhookUrl: not a URL; paste the whole address of the incoming webhook" -}}
{{- end -}}
{{- if and $config.sinks (not (contains "SLACK_WEBHOOK_URL" (toJson (list $config $fleetConfig)))) -}}
{{- fail "slack.webhookUrl is unused: add {type: slack, url: {env: SLACK_WEBHOOK_URL}} to config.sinks" -}}
{{- end -}}
{{- end -}}
{{- include "drift-reporter.refusePlainSecrets" (list "config" $config) -}}

{{- if and (.Values.serviceMonitor).enabled (ne .Values.mode "Deployment") -}}
{{- fail "serviceMonitor needs mode: Deployment; a CronJob publishes through config.metrics.pushgateway" -}}
{{- end -}}
{{- if and (.Values.prometheusRule).enabled (ne .Values.mode "Deployment") (not (or ($config.metrics).pushgateway .Values.prometheusRule.selector)) -}}
{{- fail "prometheusRule has no metrics to watch: set config.metrics.pushgateway, or mode: Deployment" -}}
{{- end -}}

{{- if and $fleet.reader $config.state -}}
{{- fail "fleet.reader reads the chart's ConfigMap, but config.state is in S3; list it in fleet.states" -}}
{{- end -}}
{{- if $fleet.enabled -}}
{{- include "drift-reporter.refusePlainSecrets" (list "fleet.config" $fleetConfig) -}}
{{- if not (or $fleet.states $fleet.contexts) -}}
{{- fail "fleet.states is required: name the states, as in s3://BUCKET/PREFIX/, or set fleet.contexts" -}}
{{- end -}}
{{- if and $fleet.contexts (not (or $fleet.kubeconfigSecret $fleetConfig.kubeconfig)) -}}
{{- fail "fleet.contexts needs fleet.kubeconfigSecret, which deploy/fleet-secret.sh makes" -}}
{{- end -}}
{{- if and $fleet.kubeconfigSecret $fleetConfig.kubeconfig -}}
{{- fail "give fleet.kubeconfigSecret or fleet.config.kubeconfig, not both" -}}
{{- end -}}
{{- if and (contains "configmap://" (toJson $fleet.states)) (not $fleet.contexts) -}}
{{- fail "fleet.states: a configmap:// state is read through fleet.contexts; set them" -}}
{{- end -}}
{{- end -}}
{{- end -}}

{{/* Takes a config's name and the config. */}}
{{- define "drift-reporter.refusePlainSecrets" -}}
{{- $name := first . -}}
{{- $config := last . -}}
{{- $secrets := dict "heartbeat" $config.heartbeat -}}
{{- $pushgateway := ($config.metrics).pushgateway -}}
{{- if contains "@" (toString $pushgateway) }}{{ $_ := set $secrets "metrics.pushgateway" $pushgateway }}{{ end -}}
{{- range $index, $sink := $config.sinks -}}
{{- range $key, $value := pick $sink "url" "token" "secret" "routing_key" "private_key" -}}
{{- $isOnlyAnAddress := and (eq $key "url") (has $sink.type (list "alertmanager" "pagerduty" "github" "gitlab" "gitea")) -}}
{{- if or (not $isOnlyAnAddress) (contains "@" (toString $value)) -}}
{{- $_ := set $secrets (printf "sinks[%d].%s" $index $key) $value -}}
{{- end -}}
{{- end -}}
{{- end -}}
{{- if contains "@" (toString $config.proxy) }}{{ $_ := set $secrets "proxy" $config.proxy }}{{ end -}}
{{- range $path, $value := $secrets -}}
{{- if and $value (not (kindIs "map" $value)) -}}
{{- fail (printf "%s.%s would land in a ConfigMap: write {env: NAME}, and put NAME in existingSecret" $name $path) -}}
{{- end -}}
{{- end -}}
{{- end -}}
