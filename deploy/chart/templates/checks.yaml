{{- /* What values.schema.json could refuse too, but not in words that say what to do. */ -}}
{{- $server := .Values.server -}}
{{- $reconciler := .Values.reconciler -}}
{{- $conversion := .Values.conversion -}}

{{- if eq .Values.component "server" -}}
  {{- $_ := required "set server.database.secret to the name of a Secret with the Postgres connection string" $server.database.secret -}}
  {{- $_ := required "set server.adminToken.secret to the name of a Secret with the admin token" $server.adminToken.secret -}}
  {{- if eq (empty $server.tlsSecret) (not $server.allowPlaintext) -}}
    {{- fail "set one of server.tlsSecret and server.allowPlaintext, which is for a proxy or mesh that adds TLS" -}}
  {{- end -}}
{{- else if or $server.database.secret $server.adminToken.secret -}}
  {{- fail "the values under server need component=server; install the server and a reconciler as two releases" -}}
{{- end -}}

{{- if eq .Values.component "reconciler" -}}
  {{- $_ := required "set reconciler.server to the server's gRPC address, as HOST:PORT" $reconciler.server -}}
  {{- $_ := required "set reconciler.cluster to this cluster's id on the server" $reconciler.cluster -}}
  {{- $_ := required "set reconciler.token.secret to the name of a Secret with this cluster's token" $reconciler.token.secret -}}
  {{- if and $reconciler.ca.secret $reconciler.allowPlaintext -}}
    {{- fail "set only one of reconciler.ca.secret and reconciler.allowPlaintext" -}}
  {{- end -}}
{{- else if or $reconciler.server $reconciler.cluster $reconciler.token.secret -}}
  {{- fail "reconciler.server, cluster and token need component=reconciler; install the server and a reconciler as two releases" -}}
{{- end -}}

{{- if $conversion.enabled -}}
  {{- if or (eq .Values.component "server") (not .Values.crd.install) -}}
    {{- fail "set conversion.enabled on the operator or reconciler that has crd.install" -}}
  {{- end -}}
  {{- $_ := required "set conversion.tlsSecret to the name of a Secret with the webhook's certificate" $conversion.tlsSecret -}}
  {{- if or (not (contains "-----BEGIN CERTIFICATE-----" $conversion.caBundle)) (contains "PRIVATE KEY" $conversion.caBundle) -}}
    {{- fail "conversion.caBundle must hold certificates in PEM and no key; use --set-file conversion.caBundle=ca.crt" -}}
  {{- end -}}
{{- end -}}
