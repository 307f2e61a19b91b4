{{- define "berth.reconciler.container" -}}
{{- $reconciler := .Values.reconciler -}}
{{- $kinds := list -}}
{{- range $reconciler.dependencyKinds }}{{ $kinds = append $kinds (print .kind "." .group | trimSuffix ".") }}{{ end -}}
args: {{ prepend .Values.extraArgs "reconciler" | toJson }}
env:
  - name: BERTH_LEASE_NAMESPACE
    valueFrom:
      fieldRef: {fieldPath: metadata.namespace}
  {{- include "berth.observedEnv" (list . (dict
    "BERTH_SERVER" $reconciler.server
    "BERTH_CLUSTER" $reconciler.cluster
    "BERTH_TOKEN_FILE" (and $reconciler.token.secret (print "/etc/berth/token/" $reconciler.token.key))
    "BERTH_CA_FILE" (and $reconciler.ca.secret (print "/etc/berth/ca/" $reconciler.ca.key))
    "BERTH_ALLOW_PLAINTEXT" $reconciler.allowPlaintext
    "BERTH_NAMESPACES" (join "," $reconciler.namespaces)
    "BERTH_DEPENDENCY_KINDS" (join "," $kinds)
    "BERTH_PROMETHEUS_URL" $reconciler.prometheusUrl
  )) | trim | nindent 2 }}
ports:
  - {name: metrics, containerPort: 8081}
startupProbe:
  httpGet: {path: /healthz, port: metrics}
  periodSeconds: 2
  failureThreshold: 60
livenessProbe:
  httpGet: {path: /healthz, port: metrics}
  timeoutSeconds: 5
readinessProbe:
  httpGet: {path: /readyz, port: metrics}
  periodSeconds: 5
  timeoutSeconds: 3
resources: {{ toJson .Values.resources }}
{{- end -}}

{{- if ne .Values.component "server" -}}
{{- $volumes := dict -}}
{{- range $name, $source := pick .Values.reconciler "token" "ca" -}}
  {{- if $source.secret -}}
    {{- $_ := set $volumes $name (include "berth.secret" (list $source.secret $source.key) | fromYaml) -}}
  {{- end -}}
{{- end -}}
{{ include "berth.pods" (dict "root" . "name" (include "berth.name" .) "command" "reconciler"
  "accountAnnotations" .Values.serviceAccountAnnotations
  "pod" (include "berth.volumes" (list $volumes .Values.extraVolumes))
  "container" (print (include "berth.reconciler.container" .) "\n" (include "berth.volumeMounts" (list $volumes .Values.extraVolumeMounts)))
) }}
{{- end }}
