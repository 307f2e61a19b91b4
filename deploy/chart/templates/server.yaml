{{- define "berth.server.container" -}}
{{- $server := .Values.server -}}
{{- $tls := not (empty $server.tlsSecret) -}}
{{- $scheme := ternary "HTTPS" "HTTP" $tls -}}
args: {{ prepend .Values.extraArgs "server" | toJson }}
env:
  - name: BERTH_DATABASE_URL
    valueFrom:
      secretKeyRef: {name: {{ quote $server.database.secret }}, key: {{ quote $server.database.key }}}
  {{- include "berth.observedEnv" (list . (dict
    "BERTH_LISTEN" ":8080"
    "BERTH_GRPC_LISTEN" ":9090"
    "BERTH_ADMIN_TOKEN_FILE" (print "/etc/berth/admin-token/" $server.adminToken.key)
    "BERTH_SECRET_KEY_FILE" (print "/etc/berth/secret-key/" (include "berth.secretKey" . | fromYaml).key)
    "BERTH_TLS_CERT_FILE" (and $tls "/etc/berth/tls/tls.crt")
    "BERTH_TLS_KEY_FILE" (and $tls "/etc/berth/tls/tls.key")
    "BERTH_ALLOW_PLAINTEXT" $server.allowPlaintext
    "BERTH_OIDC_CONFIG" (and $server.oidc "/etc/berth/oidc/oidc.yaml")
    "BERTH_CORS_ORIGINS" (join "," $server.corsOrigins)
    "BERTH_CONSOLE_URL" $server.consoleUrl
    "BERTH_RATE_LIMIT" (toJson $server.rateLimit | trimSuffix "null")
    "BERTH_MAX_STREAMS" (toJson $server.maxStreams | trimSuffix "null")
    "BERTH_MAX_IN_FLIGHT" (toJson $server.maxInFlight | trimSuffix "null")
    "BERTH_WEBHOOK_ALLOWED_NETWORKS" (join "," $server.webhookAllowedNetworks)
    "BERTH_HISTORY_RETENTION" $server.historyRetention
    "BERTH_SHUTDOWN_DELAY" (print $server.shutdownDelaySeconds "s")
  )) | trim | nindent 2 }}
ports:
  - {name: rest, containerPort: 8080}
  - {name: grpc, containerPort: 9090}
  - {name: metrics, containerPort: 8081}
# A server answers only once it has migrated the database.
startupProbe:
  httpGet: {path: /healthz, port: rest, scheme: {{ $scheme }}}
  periodSeconds: 2
  failureThreshold: 300
livenessProbe:
  httpGet: {path: /healthz, port: rest, scheme: {{ $scheme }}}
  timeoutSeconds: 5
readinessProbe:
  httpGet: {path: /readyz, port: rest, scheme: {{ $scheme }}}
  periodSeconds: 5
  timeoutSeconds: 3
resources: {{ toJson .Values.resources }}
{{- end -}}

{{- if eq .Values.component "server" -}}
{{- $server := .Values.server -}}
{{- $name := include "berth.name" . -}}
{{- $volumes := dict "admin-token" (include "berth.secret" (list $server.adminToken.secret $server.adminToken.key) | fromYaml) -}}
{{- /* Without its key a server still serves all but secrets, so a missing one must not keep it from starting. */ -}}
{{- $key := include "berth.secretKey" . | fromYaml -}}
{{- $keys := include "berth.secret" (list $key.secret $key.key) | fromYaml -}}
{{- $_ := set $keys.secret "optional" true -}}
{{- $_ := set $volumes "secret-key" $keys -}}
{{- $annotations := dict -}}
{{- with $server.tlsSecret -}}
  {{- $_ := set $volumes "tls" (include "berth.secret" (list . "tls.crt" "tls.key") | fromYaml) -}}
{{- end -}}
{{- with $server.oidc -}}
  {{- $_ := set $volumes "oidc" (dict "configMap" (dict "name" (print $name "-oidc"))) -}}
  {{- $_ := set $annotations "checksum/oidc" (toJson . | sha256sum) -}}
{{- end -}}
{{- /* After the delay, calls get 15 seconds to finish. */ -}}
{{- $grace := add $server.shutdownDelaySeconds 25 -}}
{{ include "berth.pods" (dict "root" . "name" $name "command" "server"
  "annotations" $annotations "accountAnnotations" .Values.serviceAccountAnnotations
  "pod" (printf "terminationGracePeriodSeconds: %d\n%s" $grace (include "berth.volumes" (list $volumes .Values.extraVolumes)))
  "container" (print (include "berth.server.container" .) "\n" (include "berth.volumeMounts" (list $volumes .Values.extraVolumeMounts)))
) }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ quote $name }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "berth.labels" . | nindent 4 }}
  {{- with $server.service.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  type: {{ $server.service.type }}
  {{- with $server.service.loadBalancerSourceRanges }}
  loadBalancerSourceRanges: {{ toJson . }}
  {{- end }}
  selector: {{- include "berth.labels" . | nindent 4 }}
  ports:
    - {name: rest, port: {{ $server.service.restPort }}, targetPort: rest, appProtocol: {{ ternary "http" "https" $server.allowPlaintext }}}
    - {name: grpc, port: {{ $server.service.grpcPort }}, targetPort: grpc, appProtocol: {{ ternary "kubernetes.io/h2c" "https" $server.allowPlaintext }}}
{{- with $server.oidc }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ print $name "-oidc" | quote }}
  namespace: {{ quote $.Release.Namespace }}
  labels: {{- include "berth.labels" $ | nindent 4 }}
data:
  oidc.yaml: | {{- toYaml . | nindent 4 }}
{{- end }}
{{- end }}
