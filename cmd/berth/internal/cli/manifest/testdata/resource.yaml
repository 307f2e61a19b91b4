apiVersion: berth.dev/v1
kind: AppService
metadata:
  annotations:
    berth.dev/etag: a1b2
    kubectl.kubernetes.io/last-applied-configuration: |
      {"kind":"AppService"}
  creationTimestamp: "2030-01-02T15:04:05Z"
  finalizers:
  - berth.dev/teardown
  generation: 4
  labels:
    app.kubernetes.io/managed-by: berth
    team: shop
    version: "1.10"
  name: web
  namespace: dev
  resourceVersion: "812"
spec:
  args: [--port, "8080"]
  control:
    paused: false
  env:
  - {name: GREETING, value: grüß dich}
  - {name: URL, value: "https://example.com/a"}
  image: nginx:1.27
  ports:
  - {containerPort: 8080, expose: false, name: http}
  readinessProbe:
    httpGet: {port: 8080}
  replicas: 3
  resources:
    requests: {cpu: 0.5, memory: 64Mi}
status:
  state: Ready
