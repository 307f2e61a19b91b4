# What ingress.yaml renders to. Rewrite it with: go test ./reconciler/internal/render -run Golden -update
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    berth.dev/owner: 5f0c1c1e-7d0b-4a57-9a55-0d6f3a1b2c4d
  labels:
    app.kubernetes.io/managed-by: berth
    berth.dev/app: web
    team: storefront
  name: web
  namespace: shop
  ownerReferences:
  - apiVersion: berth.dev/v1
    blockOwnerDeletion: true
    controller: true
    kind: AppService
    name: web
    uid: 5f0c1c1e-7d0b-4a57-9a55-0d6f3a1b2c4d
spec:
  minReadySeconds: 10
  progressDeadlineSeconds: 610
  replicas: 3
  selector:
    matchLabels:
      berth.dev/app: web
  strategy:
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
    type: RollingUpdate
  template:
    metadata:
      labels:
        berth.dev/app: web
    spec:
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
          - podAffinityTerm:
              labelSelector:
                matchLabels:
                  berth.dev/app: web
              matchLabelKeys:
              - pod-template-hash
              topologyKey: kubernetes.io/hostname
            weight: 100
      containers:
      - image: registry.example.com/web:2.4
        lifecycle:
          preStop:
            sleep:
              seconds: 5
        name: web
        ports:
        - containerPort: 8080
          name: http
        - containerPort: 9000
        - containerPort: 9090
          name: metrics
        readinessProbe:
          httpGet:
            path: /healthz
            port: http
        terminationMessagePolicy: FallbackToLogsOnError
      terminationGracePeriodSeconds: 35
      topologySpreadConstraints:
      - labelSelector:
          matchLabels:
            berth.dev/app: web
        matchLabelKeys:
        - pod-template-hash
        maxSkew: 1
        topologyKey: kubernetes.io/hostname
        whenUnsatisfiable: ScheduleAnyway
      - labelSelector:
          matchLabels:
            berth.dev/app: web
        matchLabelKeys:
        - pod-template-hash
        maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: ScheduleAnyway
---
apiVersion: v1
kind: Service
metadata:
  annotations:
    berth.dev/owner: 5f0c1c1e-7d0b-4a57-9a55-0d6f3a1b2c4d
  labels:
    app.kubernetes.io/managed-by: berth
    berth.dev/app: web
    team: storefront
  name: web
  namespace: shop
  ownerReferences:
  - apiVersion: berth.dev/v1
    blockOwnerDeletion: true
    controller: true
    kind: AppService
    name: web
    uid: 5f0c1c1e-7d0b-4a57-9a55-0d6f3a1b2c4d
spec:
  ports:
  - name: http
    port: 80
    protocol: TCP
    targetPort: http
  - name: port-9000
    port: 9000
    protocol: TCP
    targetPort: 9000
  selector:
    berth.dev/app: web
  type: ClusterIP
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  annotations:
    berth.dev/owner: 5f0c1c1e-7d0b-4a57-9a55-0d6f3a1b2c4d
  labels:
    app.kubernetes.io/managed-by: berth
    berth.dev/app: web
    team: storefront
  name: web
  namespace: shop
  ownerReferences:
  - apiVersion: berth.dev/v1
    blockOwnerDeletion: true
    controller: true
    kind: AppService
    name: web
    uid: 5f0c1c1e-7d0b-4a57-9a55-0d6f3a1b2c4d
spec:
  maxUnavailable: 25%
  selector:
    matchLabels:
      berth.dev/app: web
  unhealthyPodEvictionPolicy: AlwaysAllow
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  annotations:
    berth.dev/owner: 5f0c1c1e-7d0b-4a57-9a55-0d6f3a1b2c4d
  labels:
    app.kubernetes.io/managed-by: berth
    berth.dev/app: web
    team: storefront
  name: web
  namespace: shop
  ownerReferences:
  - apiVersion: berth.dev/v1
    blockOwnerDeletion: true
    controller: true
    kind: AppService
    name: web
    uid: 5f0c1c1e-7d0b-4a57-9a55-0d6f3a1b2c4d
spec:
  ingressClassName: public
  rules:
  - host: shop.example.com
    http:
      paths:
      - backend:
          service:
            name: web
            port:
              number: 80
        path: /
        pathType: Prefix
      - backend:
          service:
            name: web
            port:
              number: 9000
        path: /api
        pathType: Prefix
  - host: admin.example.com
    http:
      paths:
      - backend:
          service:
            name: web
            port:
              number: 9000
        path: /
        pathType: Prefix
  tls:
  - hosts:
    - shop.example.com
    secretName: shop-tls
