# Each way in which a pod can need a podPatch.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: gateway
  labels:
    app.kubernetes.io/managed-by: Helm
    helm.sh/chart: gateway-1.2.0
spec:
  replicas: 1
  revisionHistoryLimit: 3
  selector:
    matchLabels: {app: gateway}
  template:
    metadata:
      labels: {app: gateway}
    spec:
      automountServiceAccountToken: false
      topologySpreadConstraints:
        - {maxSkew: 2, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: ScheduleAnyway}
      initContainers:
        - name: prepare
          image: example.com/prepare:1
          env:
            - {name: MODE, value: slow}
            - {name: DIR, value: /run}
            - {name: MODE, value: fast}
      containers:
        - name: exporter
          image: example.com/exporter:1
          securityContext: {}
          ports:
            - {name: metrics, containerPort: 9100}
            - {name: dns, containerPort: 5353, protocol: UDP}
        - name: gateway
          image: example.com/gateway:1
          terminationMessagePolicy: FallbackToLogsOnError
          ports:
            - {name: dns, containerPort: 53, protocol: UDP}
            - {name: dns-tcp, containerPort: 53}
          volumeMounts:
            - {name: scratch, mountPath: /tmp}
            - {name: identity, mountPath: /etc/identity}
      volumes:
        - name: scratch
          emptyDir:
        - name: identity
          downwardAPI:
            items:
              - {path: name, fieldRef: {fieldPath: metadata.name}}
---
apiVersion: v1
kind: Service
metadata:
  name: gateway
spec:
  selector: {app: gateway}
  ports:
    - {name: dns, port: 53, protocol: UDP}
    - {name: metrics, port: 9100, targetPort: metrics}
    - {name: admin, port: 80, targetPort: 8001}
