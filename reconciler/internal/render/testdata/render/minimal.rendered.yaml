# What minimal.yaml renders to. Rewrite it with: go test ./reconciler/internal/render -run Golden -update
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    berth.dev/owner: 5f0c1c1e-7d0b-4a57-9a55-0d6f3a1b2c4d
  labels:
    app.kubernetes.io/managed-by: berth
    berth.dev/app: hello
  name: hello
  namespace: shop
  ownerReferences:
  - apiVersion: berth.dev/v1
    blockOwnerDeletion: true
    controller: true
    kind: AppService
    name: hello
    uid: 5f0c1c1e-7d0b-4a57-9a55-0d6f3a1b2c4d
spec:
  minReadySeconds: 10
  progressDeadlineSeconds: 610
  replicas: 2
  selector:
    matchLabels:
      berth.dev/app: hello
  strategy:
    rollingUpdate:
      maxUnavailable: 0
    type: RollingUpdate
  template:
    metadata:
      labels:
        berth.dev/app: hello
    spec:
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
          - podAffinityTerm:
              labelSelector:
                matchLabels:
                  berth.dev/app: hello
              matchLabelKeys:
              - pod-template-hash
              topologyKey: kubernetes.io/hostname
            weight: 100
      containers:
      - image: hello:1.0
        name: hello
        terminationMessagePolicy: FallbackToLogsOnError
      topologySpreadConstraints:
      - labelSelector:
          matchLabels:
            berth.dev/app: hello
        matchLabelKeys:
        - pod-template-hash
        maxSkew: 1
        topologyKey: kubernetes.io/hostname
        whenUnsatisfiable: ScheduleAnyway
      - labelSelector:
          matchLabels:
            berth.dev/app: hello
        matchLabelKeys:
        - pod-template-hash
        maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: ScheduleAnyway
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  annotations:
    berth.dev/owner: 5f0c1c1e-7d0b-4a57-9a55-0d6f3a1b2c4d
  labels:
    app.kubernetes.io/managed-by: berth
    berth.dev/app: hello
  name: hello
  namespace: shop
  ownerReferences:
  - apiVersion: berth.dev/v1
    blockOwnerDeletion: true
    controller: true
    kind: AppService
    name: hello
    uid: 5f0c1c1e-7d0b-4a57-9a55-0d6f3a1b2c4d
spec:
  maxUnavailable: 25%
  selector:
    matchLabels:
      berth.dev/app: hello
  unhealthyPodEvictionPolicy: AlwaysAllow
