# What autoscaled.yaml renders to. Rewrite it with: go test ./reconciler/internal/render -run Golden -update
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    berth.dev/owner: 5f0c1c1e-7d0b-4a57-9a55-0d6f3a1b2c4d
  labels:
    app.kubernetes.io/managed-by: berth
    berth.dev/app: api
  name: api
  namespace: shop
  ownerReferences:
  - apiVersion: berth.dev/v1
    blockOwnerDeletion: true
    controller: true
    kind: AppService
    name: api
    uid: 5f0c1c1e-7d0b-4a57-9a55-0d6f3a1b2c4d
spec:
  minReadySeconds: 10
  progressDeadlineSeconds: 610
  replicas: 3
  selector:
    matchLabels:
      berth.dev/app: api
  strategy:
    rollingUpdate:
      maxUnavailable: 0
    type: RollingUpdate
  template:
    metadata:
      labels:
        berth.dev/app: api
    spec:
      containers:
      - image: registry.example.com/api:7
        lifecycle:
          preStop:
            sleep:
              seconds: 5
        name: api
        ports:
        - containerPort: 9090
          name: grpc
        resources:
          requests:
            cpu: 250m
            memory: 256Mi
        startupProbe:
          failureThreshold: 3600
          periodSeconds: 1
          tcpSocket:
            port: 9090
        terminationMessagePolicy: FallbackToLogsOnError
      - image: registry.example.com/sql-proxy:2
        lifecycle:
          preStop:
            sleep:
              seconds: 5
        name: proxy
        ports:
        - containerPort: 5432
        resources:
          requests:
            cpu: 50m
        terminationMessagePolicy: FallbackToLogsOnError
      initContainers:
      - args:
        - migrate
        image: registry.example.com/api:7
        name: migrate
        terminationMessagePolicy: FallbackToLogsOnError
      priorityClassName: critical
      terminationGracePeriodSeconds: 35
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  annotations:
    berth.dev/owner: 5f0c1c1e-7d0b-4a57-9a55-0d6f3a1b2c4d
  labels:
    app.kubernetes.io/managed-by: berth
    berth.dev/app: api
  name: api
  namespace: shop
  ownerReferences:
  - apiVersion: berth.dev/v1
    blockOwnerDeletion: true
    controller: true
    kind: AppService
    name: api
    uid: 5f0c1c1e-7d0b-4a57-9a55-0d6f3a1b2c4d
spec:
  maxReplicas: 20
  metrics:
  - resource:
      name: cpu
      target:
        averageUtilization: 60
        type: Utilization
    type: Resource
  minReplicas: 3
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: api
---
apiVersion: v1
kind: Service
metadata:
  annotations:
    berth.dev/owner: 5f0c1c1e-7d0b-4a57-9a55-0d6f3a1b2c4d
  labels:
    app.kubernetes.io/managed-by: berth
    berth.dev/app: api
  name: api
  namespace: shop
  ownerReferences:
  - apiVersion: berth.dev/v1
    blockOwnerDeletion: true
    controller: true
    kind: AppService
    name: api
    uid: 5f0c1c1e-7d0b-4a57-9a55-0d6f3a1b2c4d
spec:
  ports:
  - appProtocol: kubernetes.io/h2c
    name: grpc
    port: 9090
    protocol: TCP
    targetPort: grpc
  selector:
    berth.dev/app: api
  type: ClusterIP
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  annotations:
    berth.dev/owner: 5f0c1c1e-7d0b-4a57-9a55-0d6f3a1b2c4d
  labels:
    app.kubernetes.io/managed-by: berth
    berth.dev/app: api
  name: api
  namespace: shop
  ownerReferences:
  - apiVersion: berth.dev/v1
    blockOwnerDeletion: true
    controller: true
    kind: AppService
    name: api
    uid: 5f0c1c1e-7d0b-4a57-9a55-0d6f3a1b2c4d
spec:
  maxUnavailable: 25%
  selector:
    matchLabels:
      berth.dev/app: api
  unhealthyPodEvictionPolicy: AlwaysAllow
