# Generated from deploy/chart by make plain-manifests. Change it with a Kustomize overlay.
---
# Source: berth/templates/server.yaml
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: "berth-server"
  namespace: "berth-system"
  labels:
    app.kubernetes.io/name: berth
    app.kubernetes.io/instance: "berth-server"
    app.kubernetes.io/component: server
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: berth
      app.kubernetes.io/instance: "berth-server"
      app.kubernetes.io/component: server
---
# Source: berth/templates/server.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: "berth-server"
  namespace: "berth-system"
  labels:
    app.kubernetes.io/name: berth
    app.kubernetes.io/instance: "berth-server"
    app.kubernetes.io/component: server
automountServiceAccountToken: false
---
# Source: berth/templates/metrics.yaml
apiVersion: v1
kind: Service
metadata:
  name: "berth-server-metrics"
  namespace: "berth-system"
  labels:
    app.kubernetes.io/name: berth
    app.kubernetes.io/instance: "berth-server"
    app.kubernetes.io/component: server
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/name: berth
    app.kubernetes.io/instance: "berth-server"
    app.kubernetes.io/component: server
  ports:
    - {name: metrics, port: 8081, targetPort: metrics}

---
# Source: berth/templates/server.yaml
apiVersion: v1
kind: Service
metadata:
  name: "berth-server"
  namespace: "berth-system"
  labels:
    app.kubernetes.io/name: berth
    app.kubernetes.io/instance: "berth-server"
    app.kubernetes.io/component: server
spec:
  type: ClusterIP
  selector:
    app.kubernetes.io/name: berth
    app.kubernetes.io/instance: "berth-server"
    app.kubernetes.io/component: server
  ports:
    - {name: rest, port: 8080, targetPort: rest, appProtocol: https}
    - {name: grpc, port: 9090, targetPort: grpc, appProtocol: https}

---
# Source: berth/templates/server.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: "berth-server"
  namespace: "berth-system"
  labels:
    app.kubernetes.io/name: berth
    app.kubernetes.io/instance: "berth-server"
    app.kubernetes.io/component: server
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels:
      app.kubernetes.io/name: berth
      app.kubernetes.io/instance: "berth-server"
      app.kubernetes.io/component: server
  template:
    metadata:
      labels:
        app.kubernetes.io/component: server
        app.kubernetes.io/instance: berth-server
        app.kubernetes.io/name: berth
    spec:
      serviceAccountName: "berth-server"
      automountServiceAccountToken: false
      # A Service called berth would otherwise add BERTH_* variables, which berthd reads as flags.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: berth
              app.kubernetes.io/instance: "berth-server"
              app.kubernetes.io/component: server
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: berth
              app.kubernetes.io/instance: "berth-server"
              app.kubernetes.io/component: server
      terminationGracePeriodSeconds: 30
      volumes:
        - name: admin-token
          secret:
            items:
            - key: token
              path: token
            secretName: berth-admin-token
        - name: secret-key
          secret:
            items:
            - key: keys
              path: keys
            optional: true
            secretName: berth-secret-key
        - name: tls
          secret:
            items:
            - key: tls.crt
              path: tls.crt
            - key: tls.key
              path: tls.key
            secretName: berth-tls
      containers:
        - name: server
          image: "localhost/berthd:v0.0.0-dev"
          imagePullPolicy: IfNotPresent
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          terminationMessagePolicy: FallbackToLogsOnError
          args: ["server"]
          env:
            - name: BERTH_DATABASE_URL
              valueFrom:
                secretKeyRef: {name: "berth-database", key: "url"}
            - {name: BERTH_ADMIN_TOKEN_FILE, value: "/etc/berth/admin-token/token"}
            - {name: BERTH_GRPC_LISTEN, value: ":9090"}
            - {name: BERTH_LISTEN, value: ":8080"}
            - {name: BERTH_LOG_LEVEL, value: "info"}
            - {name: BERTH_METRICS_LISTEN, value: ":8081"}
            - {name: BERTH_SECRET_KEY_FILE, value: "/etc/berth/secret-key/keys"}
            - {name: BERTH_SHUTDOWN_DELAY, value: "5s"}
            - {name: BERTH_TLS_CERT_FILE, value: "/etc/berth/tls/tls.crt"}
            - {name: BERTH_TLS_KEY_FILE, value: "/etc/berth/tls/tls.key"}
          ports:
            - {name: rest, containerPort: 8080}
            - {name: grpc, containerPort: 9090}
            - {name: metrics, containerPort: 8081}
          # A server answers only once it has migrated the database.
          startupProbe:
            httpGet: {path: /healthz, port: rest, scheme: HTTPS}
            periodSeconds: 2
            failureThreshold: 300
          livenessProbe:
            httpGet: {path: /healthz, port: rest, scheme: HTTPS}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: rest, scheme: HTTPS}
            periodSeconds: 5
            timeoutSeconds: 3
          resources: {"requests":{"cpu":"100m","memory":"256Mi"}}
          volumeMounts:
            - mountPath: /etc/berth/admin-token
              name: admin-token
              readOnly: true
            - mountPath: /etc/berth/secret-key
              name: secret-key
              readOnly: true
            - mountPath: /etc/berth/tls
              name: tls
              readOnly: true
