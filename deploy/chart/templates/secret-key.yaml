{{- $key := include "berth.secretKey" . | fromYaml -}}
{{- if and (eq .Values.component "server") $key.made -}}
{{- $existing := lookup "v1" "Secret" .Release.Namespace $key.secret -}}
apiVersion: v1
kind: Secret
metadata:
  name: {{ quote $key.secret }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "berth.labels" . | nindent 4 }}
  annotations:
    # The database outlives the release, and cannot be read without this.
    helm.sh/resource-policy: keep
# A tool that renders the chart without a cluster makes up a new key each time.
# The API server must refuse that, or every secret would be lost.
immutable: true
data:
  {{- if $existing }}
  {{- toYaml $existing.data | nindent 2 }}
  {{- else }}
  {{ quote $key.key }}: {{ print (randBytes 32) "\n" | b64enc | quote }}
  {{- end }}
{{- end }}
