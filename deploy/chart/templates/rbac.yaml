{{- /* A role and its binding. Takes root, name and rules, and a namespace unless it is cluster-wide. */ -}}
{{- define "berth.grant" -}}
{{- $kind := empty .namespace | ternary "ClusterRole" "Role" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
{{ include "berth.grant.metadata" . }}
rules:
  {{- range .rules }}
  - {{ toJson . }}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
{{ include "berth.grant.metadata" . }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ quote .name }}}
subjects:
  - {kind: ServiceAccount, name: {{ include "berth.name" .root | quote }}, namespace: {{ quote .root.Release.Namespace }}}
{{- end -}}

{{- define "berth.grant.metadata" -}}
metadata:
  name: {{ quote .name }}
  {{- with .namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels: {{- include "berth.labels" .root | nindent 4 }}
{{- end -}}

{{- if ne .Values.component "server" -}}
{{- $named := .Values.reconciler.namespaces -}}

{{- /* Sort the reconciler's rules by where they are needed. */ -}}
{{- $lease := list -}}
{{- $cluster := list -}}
{{- $apps := list -}}
{{- range (.Files.Get "files/role.yaml" | fromYaml).rules -}}
  {{- if has "leases" .resources -}}
    {{- $lease = append $lease . -}}
  {{- else if and (has "appservices" .resources) (eq $.Values.component "operator") -}}
    {{- /* Only the mirror makes, rewrites and deletes them. */ -}}
    {{- $apps = append $apps (set . "verbs" (without .verbs "create" "update" "delete")) -}}
  {{- else if and (or (has "pods/log" .resources) (has "metrics.k8s.io" .apiGroups)) (eq $.Values.component "operator") -}}
    {{- /* Only a server asks for these. */ -}}
  {{- else if and (has "secrets" .resources) (eq $.Values.component "operator") -}}
    {{- /* Only a server has secrets for Berth to make. */ -}}
    {{- $apps = append $apps (set . "verbs" (without .verbs "create" "delete")) -}}
  {{- else if has "ingressclasses" .resources -}}
    {{- /* An operator that is kept to some namespaces has no right over the cluster, and does without. */ -}}
    {{- if or (eq $.Values.component "reconciler") (not $named) -}}
      {{- $cluster = append $cluster . -}}
    {{- end -}}
  {{- else if not (has "namespaces" .resources) -}}
    {{- $apps = append $apps . -}}
  {{- else if and (eq $.Values.component "reconciler") (or .resourceNames (not $named)) -}}
    {{- /* A reconciler knows its cluster by kube-system, and makes namespaces unless it was given them. */ -}}
    {{- $cluster = append $cluster . -}}
  {{- end -}}
{{- end -}}
{{- if and .Values.reconciler.allowExec (eq .Values.component "reconciler") -}}
  {{- $apps = append $apps (dict "apiGroups" (list "") "resources" (list "pods/exec" "pods/portforward") "verbs" (list "create")) -}}
{{- end -}}
{{- range .Values.reconciler.dependencyKinds -}}
  {{- $apps = append $apps (dict "apiGroups" (list .group) "resources" (list .resource) "verbs" (list "get")) -}}
{{- end -}}

{{- $name := include "berth.uniqueName" . -}}
{{- include "berth.grant" (dict "root" . "name" (print (include "berth.name" .) "-lease") "namespace" .Release.Namespace "rules" $lease) -}}
{{- range $named -}}
  {{- include "berth.grant" (dict "root" $ "name" $name "namespace" . "rules" $apps) -}}
{{- else -}}
  {{- $cluster = concat $cluster $apps -}}
{{- end -}}
{{- with $cluster -}}
  {{- include "berth.grant" (dict "root" $ "name" $name "rules" .) -}}
{{- end -}}
{{- end }}
