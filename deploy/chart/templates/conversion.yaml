{{- define "berth.conversion.container" -}}
args: [conversion-webhook]
env:
  {{- include "berth.env" (list (dict
    "BERTH_LISTEN" ":9443"
    "BERTH_LOG_LEVEL" .Values.logLevel
    "BERTH_TLS_CERT_FILE" "/etc/berth/tls/tls.crt"
    "BERTH_TLS_KEY_FILE" "/etc/berth/tls/tls.key"
  ) list) | trim | nindent 2 }}
ports:
  - {name: https, containerPort: 9443}
livenessProbe:
  httpGet: {path: /healthz, port: https, scheme: HTTPS}
  timeoutSeconds: 5
readinessProbe:
  httpGet: {path: /healthz, port: https, scheme: HTTPS}
  periodSeconds: 5
  timeoutSeconds: 3
# The API server needs a moment to stop calling a pod that is going.
lifecycle:
  preStop:
    sleep: {seconds: 5}
resources: {{ toJson .Values.conversion.resources }}
{{- end -}}

{{- if .Values.conversion.enabled -}}
{{- $name := print (include "berth.name" .) "-conversion" -}}
{{- $labels := include "berth.labelsFor" (list . "conversion-webhook") -}}
{{- $volumes := dict "tls" (include "berth.secret" (list .Values.conversion.tlsSecret "tls.crt" "tls.key") | fromYaml) -}}
{{ include "berth.pods" (dict "root" . "name" $name "command" "conversion-webhook"
  "pod" (include "berth.volumes" (list $volumes list))
  "container" (print (include "berth.conversion.container" .) "\n" (include "berth.volumeMounts" (list $volumes list)))
) }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ quote $name }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- $labels | nindent 4 }}
spec:
  selector: {{- $labels | nindent 4 }}
  ports:
    - {name: https, port: {{ .Values.conversion.port }}, targetPort: https}
{{- end }}
