{{/* Names leave room for the longest suffix, -conversion. */}}
{{- define "berth.name" -}}
{{- .Release.Name | replace "." "-" | trunc 52 | trimSuffix "-" -}}
{{- end -}}

{{/* For objects outside the release's namespace, where a release of the same name may have some too. */}}
{{- define "berth.uniqueName" -}}
{{ .Release.Name }}.{{ .Release.Namespace }}
{{- end -}}

{{/* The operator is a reconciler with no server, and an upgrade can turn one into the other. */}}
{{- define "berth.command" -}}
{{- eq .Values.component "server" | ternary "server" "reconciler" -}}
{{- end -}}

{{/* Takes the root and a berthd command. */}}
{{- define "berth.labelsFor" -}}
app.kubernetes.io/name: berth
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end -}}

{{- define "berth.labels" -}}
{{- include "berth.labelsFor" (list . (include "berth.command" .)) -}}
{{- end -}}

{{- /* The key for secrets, as "secret", "key" and "made". An upgrade with --reuse-values has no server.secretKey. */ -}}
{{- define "berth.secretKey" -}}
{{- $given := .Values.server.secretKey | default dict -}}
secret: {{ $given.secret | default (print (include "berth.name" .) "-secret-key") | quote }}
key: {{ $given.key | default "keys" | quote }}
made: {{ empty $given.secret }}
{{- end -}}
