{{/*
A Deployment of one berthd command, with its disruption budget and its account. Takes root,
name, command, annotations and accountAnnotations, and as YAML the rest of the pod and the container.
*/}}
{{- define "berth.pods" -}}
{{- $values := .root.Values -}}
{{- $labels := include "berth.labelsFor" (list .root .command) -}}
{{- $image := $values.image -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .name | quote }}
  namespace: {{ .root.Release.Namespace | quote }}
  labels: {{- $labels | nindent 4 }}
spec:
  replicas: {{ $values.replicas }}
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels: {{- $labels | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (fromYaml $labels) $values.podLabels | toYaml | nindent 8 }}
      {{- with merge (dict) (.annotations | default dict) $values.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ .name | quote }}
      automountServiceAccountToken: {{ eq .command "reconciler" }}
      # A Service called berth would otherwise add BERTH_* variables, which berthd reads as flags.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- $labels | nindent 14 }}
        {{- end }}
      {{- with $image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      {{- range $field, $value := pick $values "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
      {{- if $value }}
      {{ $field }}: {{ toJson $value }}
      {{- end }}
      {{- end }}
      {{- with trim .pod }}{{ nindent 6 . }}{{ end }}
      containers:
        - name: {{ .command }}
          {{- if $image.digest }}
          image: "{{ $image.repository }}@{{ $image.digest }}"
          {{- else }}
          image: "{{ $image.repository }}:{{ $image.tag | default .root.Chart.AppVersion }}"
          {{- end }}
          imagePullPolicy: {{ $image.pullPolicy }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          terminationMessagePolicy: FallbackToLogsOnError
          {{- trim .container | nindent 10 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ .name | quote }}
  namespace: {{ .root.Release.Namespace | quote }}
  labels: {{- $labels | nindent 4 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- $labels | nindent 6 }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ .name | quote }}
  namespace: {{ .root.Release.Namespace | quote }}
  labels: {{- $labels | nindent 4 }}
  {{- with .accountAnnotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
automountServiceAccountToken: false
{{- end -}}

{{/*
The variables that are set, from a dict of name to value, and then the list of extra ones.
Flags are given as variables so that extraArgs and a Kustomize patch can each override just one.
*/}}
{{- define "berth.env" -}}
{{- $extra := last . -}}
{{- $overridden := dict -}}
{{- range $extra }}{{ $_ := set $overridden .name true }}{{ end -}}
{{- range $name, $value := first . }}
{{- if and $value (not (hasKey $overridden $name)) }}
- {name: {{ $name }}, value: {{ quote $value }}}
{{- end }}
{{- end }}
{{- with $extra }}
{{ toYaml . }}
{{- end }}
{{- end -}}

{{/* Takes the root and a dict for berth.env, to which it adds what the server and the reconciler share. */}}
{{- define "berth.observedEnv" -}}
{{- $values := (first .).Values -}}
{{- $endpoint := $values.tracing.endpoint -}}
{{- include "berth.env" (list (merge (last .) (dict
  "BERTH_METRICS_LISTEN" ":8081"
  "BERTH_LOG_LEVEL" $values.logLevel
  "BERTH_PPROF" $values.pprof
  "OTEL_EXPORTER_OTLP_ENDPOINT" $endpoint
  "OTEL_EXPORTER_OTLP_PROTOCOL" (and $endpoint $values.tracing.protocol)
  "OTEL_TRACES_SAMPLER" (and $endpoint "parentbased_traceidratio")
  "OTEL_TRACES_SAMPLER_ARG" (and $endpoint (toString $values.tracing.sampleRatio))
)) $values.extraEnv) -}}
{{- end -}}

{{/*
The volumes, and below their mounts, from a dict of name to source and then a list of extra ones.
Each is a folder of /etc/berth, as a kubelet would never refresh a file that is mounted alone.
*/}}
{{- define "berth.volumes" -}}
{{- $all := list -}}
{{- range $name, $source := first . }}{{ $all = append $all (merge (dict "name" $name) $source) }}{{ end -}}
{{- with concat $all (last .) }}volumes:
{{- toYaml . | nindent 2 }}
{{- end -}}
{{- end -}}

{{- define "berth.volumeMounts" -}}
{{- $all := list -}}
{{- range $name, $_ := first . }}{{ $all = append $all (dict "name" $name "mountPath" (print "/etc/berth/" $name) "readOnly" true) }}{{ end -}}
{{- with concat $all (last .) }}volumeMounts:
{{- toYaml . | nindent 2 }}
{{- end -}}
{{- end -}}

{{/* A volume's source with only the given keys: takes a Secret's name, and then the keys. */}}
{{- define "berth.secret" -}}
secret:
  secretName: {{ first . | quote }}
  items:
    {{- range rest . }}
    - {key: {{ quote . }}, path: {{ quote . }}}
    {{- end }}
{{- end -}}
