{{- if .Values.prometheusRule.enabled -}}
{{- $group := first (.Files.Get (printf "files/%s-alerts.yaml" (include "berth.command" .)) | fromYaml).groups -}}
{{- $rules := list -}}
{{- $unknown := .Values.prometheusRule.omit -}}
{{- range $group.rules -}}
  {{- if not (has .alert $unknown) }}{{ $rules = append $rules . }}{{ end -}}
  {{- $unknown = without $unknown .alert -}}
{{- end -}}
{{- with $unknown -}}
  {{- fail (printf "prometheusRule.omit names %s, which is not one of this component's alerts" (first .)) -}}
{{- end -}}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "berth.name" . | quote }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- merge (include "berth.labels" . | fromYaml) .Values.prometheusRule.labels | toYaml | nindent 4 }}
spec:
  groups:
    - name: {{ $group.name }}
      rules: {{- toYaml $rules | nindent 8 }}
{{- end }}
