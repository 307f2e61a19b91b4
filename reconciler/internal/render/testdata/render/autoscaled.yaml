# An autoscaled app with more than one container. The Deployment starts at minReplicas.
apiVersion: berth.dev/v1
kind: AppService
metadata:
  name: api
  namespace: shop
  uid: 5f0c1c1e-7d0b-4a57-9a55-0d6f3a1b2c4d
spec:
  image: registry.example.com/api:7
  autoscaling: {minReplicas: 3, maxReplicas: 20, cpuUtilization: 60}
  resources:
    requests: {cpu: 0.25, memory: 256Mi}
  ports:
    - {name: grpc, containerPort: 9090, appProtocol: kubernetes.io/h2c}
  initContainers:
    - {name: migrate, image: registry.example.com/api:7, args: [migrate]}
  sidecars:
    - name: proxy
      image: registry.example.com/sql-proxy:2
      ports: [{containerPort: 5432}] # A sidecar's ports stay off the Service.
      resources:
        requests: {cpu: 50m}
  podPatch:
    priorityClassName: critical
    containers: # Merged by name.
      - {name: proxy, terminationMessagePolicy: FallbackToLogsOnError}
    topologySpreadConstraints: null # Drops Berth's own.
