{{- /* Metrics and pprof have a Service of their own, so that exposing the API never exposes them. */ -}}
apiVersion: v1
kind: Service
metadata:
  name: {{ print (include "berth.name" .) "-metrics" | quote }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "berth.labels" . | nindent 4 }}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {{- include "berth.labels" . | nindent 4 }}
  ports:
    - {name: metrics, port: 8081, targetPort: metrics}
{{- if .Values.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "berth.name" . | quote }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- merge (include "berth.labels" . | fromYaml) .Values.serviceMonitor.labels | toYaml | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "berth.labels" . | nindent 6 }}
  endpoints:
    - port: metrics
      interval: {{ .Values.serviceMonitor.interval }}
      relabelings:
        - {targetLabel: job, replacement: berth-{{ include "berth.command" . }}}
{{- end }}
