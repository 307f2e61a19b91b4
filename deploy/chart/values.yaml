# What this release runs:
#   operator    serves AppServices that are made with kubectl, with no server
#   reconciler  runs the apps that a server holds for this cluster
#   server      the API, on your Postgres
component: operator

image:
  # Where you pushed the image that make dist wrote.
  repository: localhost/berthd
  # Default: the chart's appVersion.
  tag: ""
  # As sha256:..., in place of the tag.
  digest: ""
  pullPolicy: IfNotPresent
  # Names of Secrets.
  pullSecrets: []

# For the server. Every Secret is one that you made in the release's namespace.
server:
  # The Postgres connection string.
  database: {secret: "", key: url}
  # The token that may do everything.
  adminToken: {secret: "", key: token}
  # The keys that encrypt secrets in the database. With no Secret named here, the chart makes
  # one, and keeps it through upgrades and an uninstall. Back it up. Name your own if the chart
  # is rendered without a cluster, as by Argo CD or helm template.
  secretKey: {secret: "", key: keys}
  # A Secret with tls.crt and tls.key, for both ports. A renewal needs no restart.
  tlsSecret: ""
  # Serve without TLS, behind a proxy or mesh that adds it.
  allowPlaintext: false
  # The content of the file that --oidc-config names.
  oidc: {}
  # These six are berthd's flags of the same names. Empty or null means its default.
  corsOrigins: []
  # Where people reach the console, such as https://berth.example.com, for the links to releases.
  consoleUrl: ""
  rateLimit: null
  maxStreams: null
  maxInFlight: null
  webhookAllowedNetworks: []
  historyRetention: ""
  # How long a stopping pod goes on serving while load balancers drop it.
  shutdownDelaySeconds: 5
  service:
    type: ClusterIP
    restPort: 8080
    grpcPort: 9090
    annotations: {}
    loadBalancerSourceRanges: []

# For the reconciler. The last two also apply to the operator.
reconciler:
  # The server's gRPC address, as HOST:PORT.
  server: ""
  # This cluster's id on that server, and its token.
  cluster: ""
  token: {secret: "", key: token}
  # Who signed the server's certificate, unless it is a public authority.
  ca: {secret: "", key: ca.crt}
  # Reach the server without TLS.
  allowPlaintext: false
  # Grant it pods/exec and pods/portforward, for berth exec and berth port-forward.
  # Each environment must also set policy.allowExec.
  allowExec: false
  # Serve only these namespaces, which must exist, with a Role in each. Default: all, with a ClusterRole.
  namespaces: []
  # The kinds that dependsOn may name, such as
  # {kind: Cluster, group: postgresql.cnpg.io, resource: clusters}.
  dependencyKinds: []
  # The Prometheus that answers the checks of canaries, such as http://prometheus.monitoring:9090.
  prometheusUrl: ""

# For the operator and the reconciler.
crd:
  # Install and upgrade the CRD; uninstalling never removes it. One release in a cluster does this.
  install: true

# Serve berth.dev/v1alpha1 too, through a webhook that runs in pods of its own.
conversion:
  enabled: false
  # A Secret with tls.crt and tls.key, for the name RELEASE-conversion.NAMESPACE.svc.
  tlsSecret: ""
  # The certificate that signed it, in PEM.
  caBundle: ""
  # The port of the webhook's Service.
  port: 443
  resources:
    requests: {cpu: 10m, memory: 64Mi}

serviceMonitor:
  # Needs the Prometheus operator.
  enabled: false
  interval: 30s
  # The labels by which your Prometheus selects ServiceMonitors.
  labels: {}

# This component's alerts.
prometheusRule:
  # Needs the Prometheus operator, and the job name that serviceMonitor gives.
  enabled: false
  # The labels by which your Prometheus selects PrometheusRules.
  labels: {}
  # The names of alerts to leave out.
  omit: []

tracing:
  # An OTLP collector, such as http://collector.monitoring:4318. Empty means no traces.
  endpoint: ""
  # Or grpc, which collectors serve on port 4317.
  protocol: http/protobuf
  # The share of new traces to keep, from 0 to 1. A caller's own choice is always followed.
  sampleRatio: 1

# Serve /debug/pprof on the metrics port.
pprof: false
logLevel: info
# More for berthd, such as other OTEL_* variables, in a pod's own spelling.
extraArgs: []
extraEnv: []
extraVolumes: []
extraVolumeMounts: []
resources:
  requests: {cpu: 100m, memory: 256Mi}
serviceAccountAnnotations: {}

# For all of the release's pods. Of reconcilers, one works and the others stand by.
replicas: 2
podLabels: {}
podAnnotations: {}
priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}
