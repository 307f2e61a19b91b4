# Generated from deploy/chart by make plain-manifests. Change it with a Kustomize overlay.
---
# Source: berth/templates/reconciler.yaml
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: "berth"
  namespace: "berth-system"
  labels:
    app.kubernetes.io/name: berth
    app.kubernetes.io/instance: "berth"
    app.kubernetes.io/component: reconciler
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: berth
      app.kubernetes.io/instance: "berth"
      app.kubernetes.io/component: reconciler
---
# Source: berth/templates/reconciler.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: "berth"
  namespace: "berth-system"
  labels:
    app.kubernetes.io/name: berth
    app.kubernetes.io/instance: "berth"
    app.kubernetes.io/component: reconciler
automountServiceAccountToken: false

---
# Source: berth/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: "berth.berth-system"
  labels:
    app.kubernetes.io/name: berth
    app.kubernetes.io/instance: "berth"
    app.kubernetes.io/component: reconciler
rules:
  - {"apiGroups":[""],"resources":["namespaces"],"verbs":["create","delete","get"]}
  - {"apiGroups":[""],"resourceNames":["kube-system"],"resources":["namespaces"],"verbs":["get"]}
  - {"apiGroups":["networking.k8s.io"],"resources":["ingressclasses"],"verbs":["list"]}
  - {"apiGroups":[""],"resources":["configmaps","persistentvolumeclaims","services"],"verbs":["create","delete","get","list","update","watch"]}
  - {"apiGroups":[""],"resources":["events","resourcequotas"],"verbs":["list"]}
  - {"apiGroups":[""],"resources":["pods"],"verbs":["create","delete","get","list","patch","watch"]}
  - {"apiGroups":[""],"resources":["pods/log"],"verbs":["get"]}
  - {"apiGroups":[""],"resources":["secrets"],"verbs":["create","delete","get","list","watch"]}
  - {"apiGroups":["apps"],"resources":["deployments"],"verbs":["create","delete","get","list","update","watch"]}
  - {"apiGroups":["apps"],"resources":["replicasets"],"verbs":["list","watch"]}
  - {"apiGroups":["autoscaling"],"resources":["horizontalpodautoscalers"],"verbs":["create","delete","get","list","update","watch"]}
  - {"apiGroups":["batch"],"resources":["cronjobs"],"verbs":["create","delete","get","list","update","watch"]}
  - {"apiGroups":["batch"],"resources":["jobs"],"verbs":["create","delete","get","list","patch","update","watch"]}
  - {"apiGroups":["berth.dev"],"resources":["appservices"],"verbs":["create","delete","get","list","patch","update","watch"]}
  - {"apiGroups":["berth.dev"],"resources":["appservices/finalizers","appservices/status"],"verbs":["update"]}
  - {"apiGroups":["events.k8s.io"],"resources":["events"],"verbs":["create","patch"]}
  - {"apiGroups":["gateway.networking.k8s.io"],"resources":["httproutes"],"verbs":["create","delete","get","list","update","watch"]}
  - {"apiGroups":["metrics.k8s.io"],"resources":["pods"],"verbs":["list"]}
  - {"apiGroups":["networking.k8s.io"],"resources":["ingresses"],"verbs":["create","delete","get","list","update","watch"]}
  - {"apiGroups":["policy"],"resources":["poddisruptionbudgets"],"verbs":["create","delete","get","list","update","watch"]}
---
# Source: berth/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: "berth.berth-system"
  labels:
    app.kubernetes.io/name: berth
    app.kubernetes.io/instance: "berth"
    app.kubernetes.io/component: reconciler
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "berth.berth-system"}
subjects:
  - {kind: ServiceAccount, name: "berth", namespace: "berth-system"}

---
# Source: berth/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: "berth-lease"
  namespace: "berth-system"
  labels:
    app.kubernetes.io/name: berth
    app.kubernetes.io/instance: "berth"
    app.kubernetes.io/component: reconciler
rules:
  - {"apiGroups":["coordination.k8s.io"],"resources":["leases"],"verbs":["create"]}
  - {"apiGroups":["coordination.k8s.io"],"resourceNames":["berth-reconciler"],"resources":["leases"],"verbs":["get","update"]}
---
# Source: berth/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: "berth-lease"
  namespace: "berth-system"
  labels:
    app.kubernetes.io/name: berth
    app.kubernetes.io/instance: "berth"
    app.kubernetes.io/component: reconciler
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: "berth-lease"}
subjects:
  - {kind: ServiceAccount, name: "berth", namespace: "berth-system"}
---
# Source: berth/templates/metrics.yaml
apiVersion: v1
kind: Service
metadata:
  name: "berth-metrics"
  namespace: "berth-system"
  labels:
    app.kubernetes.io/name: berth
    app.kubernetes.io/instance: "berth"
    app.kubernetes.io/component: reconciler
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/name: berth
    app.kubernetes.io/instance: "berth"
    app.kubernetes.io/component: reconciler
  ports:
    - {name: metrics, port: 8081, targetPort: metrics}

---
# Source: berth/templates/reconciler.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: "berth"
  namespace: "berth-system"
  labels:
    app.kubernetes.io/name: berth
    app.kubernetes.io/instance: "berth"
    app.kubernetes.io/component: reconciler
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels:
      app.kubernetes.io/name: berth
      app.kubernetes.io/instance: "berth"
      app.kubernetes.io/component: reconciler
  template:
    metadata:
      labels:
        app.kubernetes.io/component: reconciler
        app.kubernetes.io/instance: berth
        app.kubernetes.io/name: berth
    spec:
      serviceAccountName: "berth"
      automountServiceAccountToken: true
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
              app.kubernetes.io/instance: "berth"
              app.kubernetes.io/component: reconciler
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: berth
              app.kubernetes.io/instance: "berth"
              app.kubernetes.io/component: reconciler
      volumes:
        - name: ca
          secret:
            items:
            - key: ca.crt
              path: ca.crt
            secretName: berth-ca
        - name: token
          secret:
            items:
            - key: token
              path: token
            secretName: berth-token
      containers:
        - name: reconciler
          image: "localhost/berthd:v0.0.0-dev"
          imagePullPolicy: IfNotPresent
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          terminationMessagePolicy: FallbackToLogsOnError
          args: ["reconciler"]
          env:
            - name: BERTH_LEASE_NAMESPACE
              valueFrom:
                fieldRef: {fieldPath: metadata.namespace}
            - {name: BERTH_CA_FILE, value: "/etc/berth/ca/ca.crt"}
            - {name: BERTH_CLUSTER, value: "home"}
            - {name: BERTH_LOG_LEVEL, value: "info"}
            - {name: BERTH_METRICS_LISTEN, value: ":8081"}
            - {name: BERTH_SERVER, value: "berth-server.berth-system.svc:9090"}
            - {name: BERTH_TOKEN_FILE, value: "/etc/berth/token/token"}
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
          resources: {"requests":{"cpu":"100m","memory":"256Mi"}}
          volumeMounts:
            - mountPath: /etc/berth/ca
              name: ca
              readOnly: true
            - mountPath: /etc/berth/token
              name: token
              readOnly: true
