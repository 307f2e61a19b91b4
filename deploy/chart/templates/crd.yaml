{{- /* This is a template because Helm never upgrades what is in a chart's crds folder. */ -}}
{{- if and .Values.crd.install (ne .Values.component "server") -}}
{{- $crd := .Files.Get "files/berth.dev_appservices.yaml" | fromYaml -}}
{{- /* Deleting the CRD would delete every app. */ -}}
{{- $_ := set $crd.metadata.annotations "helm.sh/resource-policy" "keep" -}}
{{- $alpha := .Files.Get "files/v1alpha1.yaml" | fromYaml -}}
{{- if .Values.conversion.enabled -}}
  {{- $service := dict "namespace" .Release.Namespace "name" (print (include "berth.name" .) "-conversion") "port" .Values.conversion.port "path" "/convert" -}}
  {{- $_ := set $crd.spec "conversion" (dict "strategy" "Webhook" "webhook" (dict
    "conversionReviewVersions" (list "v1")
    "clientConfig" (dict "service" $service "caBundle" (b64enc .Values.conversion.caBundle))
  )) -}}
{{- else -}}
  {{- $_ := set $crd.spec "conversion" (dict "strategy" "None") -}}
  {{- /* It stays listed, or server-side apply would fail on every app that was ever written through it. */ -}}
  {{- $alpha = dict "name" $alpha.name "served" false "storage" false
    "schema" (dict "openAPIV3Schema" (dict "type" "object" "x-kubernetes-preserve-unknown-fields" true)) -}}
{{- end -}}
{{- $_ := set $crd.spec "versions" (append $crd.spec.versions $alpha) -}}
{{ toYaml $crd }}
{{- end }}
