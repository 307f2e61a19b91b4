name: web
labels:
  team: shop
  version: 1.10
spec:
  image: nginx:1.27
  replicas: 3
  args: [--port, 8080]
  env:
    - name: GREETING
      value: grüß dich
    - name: URL
      value: https://example.com/a
  ports:
    - name: http
      containerPort: 8080
      expose: false
  resources:
    requests:
      cpu: 0.5
      memory: 64Mi
  readinessProbe:
    httpGet:
      port: 8080
