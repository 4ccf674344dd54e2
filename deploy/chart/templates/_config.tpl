{{- define "drift-reporter.config" -}}
{{- $config := deepCopy (.Values.config | default dict) -}}
{{- $_ := set $config "cluster" .Values.cluster -}}
{{- $_ = set $config "deadline" ($config.deadline | default "4m") -}}
{{- $state := printf "configmap://%s/%s-state" .Release.Namespace (include "drift-reporter.name" .) -}}
{{- $_ = set $config "state" ($config.state | default $state) -}}
{{- if .Values.deep }}{{ $_ = set $config "deep" true }}{{ end -}}
{{- with .Values.namespaces }}{{ $_ = set $config "namespaces" . }}{{ end -}}
{{- if .Values.templates }}{{ $_ = set $config "templates" "/etc/drift-reporter/templates" }}{{ end -}}
{{- toYaml $config -}}
{{- end -}}

{{/* The heartbeat is not inherited: the fleet's ping would hide that the runs have stopped. */}}
{{- define "drift-reporter.fleetConfig" -}}
{{- $config := omit (include "drift-reporter.config" . | fromYaml) "state" "heartbeat" "metrics" -}}
{{- if .Values.fleet.kubeconfigSecret }}{{ $_ := set $config "kubeconfig" "/etc/drift-reporter/fleet/kubeconfig" }}{{ end -}}
{{- range $key, $value := .Values.fleet.config }}{{ $_ := set $config $key $value }}{{ end -}}
{{- toYaml $config -}}
{{- end -}}

{{/* Takes a duration such as 1m30s. */}}
{{- define "drift-reporter.seconds" -}}
{{- $text := toString . | lower | nospace -}}
{{- $term := "[0-9]+(\\.[0-9]+)?[dhms]" -}}
{{- $seconds := 0.0 -}}
{{- range regexFindAll $term $text -1 -}}
{{- $unit := get (dict "d" 86400 "h" 3600 "m" 60 "s" 1) (trunc -1 .) -}}
{{- $seconds = addf $seconds (mulf (trimAll "dhms" .) $unit) -}}
{{- end -}}
{{- if not (and $seconds (regexMatch (printf "^(%s)+$" $term) $text)) -}}
{{- fail "config.deadline: write a duration above zero, such as 4m or 90s" -}}
{{- end -}}
{{- ceil $seconds | int -}}
{{- end -}}
