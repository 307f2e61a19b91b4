# What long-name.yaml renders to. Rewrite it with: go test ./reconciler/internal/render -run Golden -update
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  annotations:
    berth.dev/owner: appservices/the-nightly-reconciliation-of-invoices-against-bank-statements1
  labels:
    app.kubernetes.io/managed-by: berth
    berth.dev/app: the-nightly-reconciliation-of-invoices-against-bank-statements1
  name: the-nightly-reconciliation-of-invoices-against-bank-cdbe7806e1
  namespace: shop
spec:
  accessModes:
  - ReadWriteOnce
  resources:
    requests:
      storage: 1Gi
---
apiVersion: v1
data:
  file-0: first
immutable: true
kind: ConfigMap
metadata:
  annotations:
    berth.dev/owner: 5f0c1c1e-7d0b-4a57-9a55-0d6f3a1b2c4d
  labels:
    app.kubernetes.io/managed-by: berth
    berth.dev/app: the-nightly-reconciliation-of-invoices-against-bank-statements1
  name: the-nightly-reconciliation-of-invoices-against-bank-6818bcf455
  namespace: shop
  ownerReferences:
  - apiVersion: berth.dev/v1
    blockOwnerDeletion: true
    controller: true
    kind: AppService
    name: the-nightly-reconciliation-of-invoices-against-bank-statements1
    uid: 5f0c1c1e-7d0b-4a57-9a55-0d6f3a1b2c4d
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    berth.dev/owner: 5f0c1c1e-7d0b-4a57-9a55-0d6f3a1b2c4d
  labels:
    app.kubernetes.io/managed-by: berth
    berth.dev/app: the-nightly-reconciliation-of-invoices-against-bank-statements1
  name: the-nightly-reconciliation-of-invoices-against-bank-statements1
  namespace: shop
  ownerReferences:
  - apiVersion: berth.dev/v1
    blockOwnerDeletion: true
    controller: true
    kind: AppService
    name: the-nightly-reconciliation-of-invoices-against-bank-statements1
    uid: 5f0c1c1e-7d0b-4a57-9a55-0d6f3a1b2c4d
spec:
  minReadySeconds: 10
  progressDeadlineSeconds: 610
  replicas: 1
  selector:
    matchLabels:
      berth.dev/app: the-nightly-reconciliation-of-invoices-against-bank-statements1
  strategy:
    type: Recreate
  template:
    metadata:
      labels:
        berth.dev/app: the-nightly-reconciliation-of-invoices-against-bank-statements1
        berth.dev/files: the-nightly-reconciliation-of-invoices-against-bank-6818bcf455
    spec:
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
          - labelSelector:
              matchLabels:
                berth.dev/app: the-nightly-reconciliation-of-invoices-against-bank-statements1
            topologyKey: kubernetes.io/hostname
      containers:
      - image: invoices:1
        name: the-nightly-reconciliation-of-invoices-against-bank-statements1
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - mountPath: /inbox
          name: inbox
        - mountPath: /etc/banks
          name: berth-files
          readOnly: true
          subPath: file-0
      topologySpreadConstraints:
      - labelSelector:
          matchLabels:
            berth.dev/app: the-nightly-reconciliation-of-invoices-against-bank-statements1
        matchLabelKeys:
        - pod-template-hash
        maxSkew: 1
        topologyKey: kubernetes.io/hostname
        whenUnsatisfiable: ScheduleAnyway
      - labelSelector:
          matchLabels:
            berth.dev/app: the-nightly-reconciliation-of-invoices-against-bank-statements1
        matchLabelKeys:
        - pod-template-hash
        maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: ScheduleAnyway
      volumes:
      - name: inbox
        persistentVolumeClaim:
          claimName: the-nightly-reconciliation-of-invoices-against-bank-cdbe7806e1
      - configMap:
          name: the-nightly-reconciliation-of-invoices-against-bank-6818bcf455
        name: berth-files
---
apiVersion: batch/v1
kind: CronJob
metadata:
  annotations:
    berth.dev/owner: 5f0c1c1e-7d0b-4a57-9a55-0d6f3a1b2c4d
  labels:
    app.kubernetes.io/managed-by: berth
    berth.dev/app: the-nightly-reconciliation-of-invoices-against-bank-statements1
  name: the-nightly-reconciliation-of-invoices-ag-1b4d191ac1
  namespace: shop
  ownerReferences:
  - apiVersion: berth.dev/v1
    blockOwnerDeletion: true
    controller: true
    kind: AppService
    name: the-nightly-reconciliation-of-invoices-against-bank-statements1
    uid: 5f0c1c1e-7d0b-4a57-9a55-0d6f3a1b2c4d
spec:
  concurrencyPolicy: Forbid
  jobTemplate:
    metadata:
      labels:
        berth.dev/app: the-nightly-reconciliation-of-invoices-against-bank-statements1
        berth.dev/files: the-nightly-reconciliation-of-invoices-against-bank-6818bcf455
        berth.dev/job: fetch
    spec:
      template:
        metadata:
          labels:
            berth.dev/files: the-nightly-reconciliation-of-invoices-against-bank-6818bcf455
            berth.dev/job: fetch
            berth.dev/job-of: the-nightly-reconciliation-of-invoices-against-bank-statements1
        spec:
          affinity:
            podAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
              - labelSelector:
                  matchLabels:
                    berth.dev/app: the-nightly-reconciliation-of-invoices-against-bank-statements1
                topologyKey: kubernetes.io/hostname
          containers:
          - args:
            - fetch
            image: invoices:1
            name: the-nightly-reconciliation-of-invoices-against-bank-statements1
            terminationMessagePolicy: FallbackToLogsOnError
            volumeMounts:
            - mountPath: /inbox
              name: inbox
            - mountPath: /etc/banks
              name: berth-files
              readOnly: true
              subPath: file-0
          restartPolicy: Never
          volumes:
          - name: inbox
            persistentVolumeClaim:
              claimName: the-nightly-reconciliation-of-invoices-against-bank-cdbe7806e1
          - configMap:
              name: the-nightly-reconciliation-of-invoices-against-bank-6818bcf455
            name: berth-files
  schedule: '@hourly'
  suspend: false
---
apiVersion: batch/v1
kind: CronJob
metadata:
  annotations:
    berth.dev/owner: 5f0c1c1e-7d0b-4a57-9a55-0d6f3a1b2c4d
  labels:
    app.kubernetes.io/managed-by: berth
    berth.dev/app: the-nightly-reconciliation-of-invoices-against-bank-statements1
  name: the-nightly-reconciliation-of-invoices-ag-8c175373f9
  namespace: shop
  ownerReferences:
  - apiVersion: berth.dev/v1
    blockOwnerDeletion: true
    controller: true
    kind: AppService
    name: the-nightly-reconciliation-of-invoices-against-bank-statements1
    uid: 5f0c1c1e-7d0b-4a57-9a55-0d6f3a1b2c4d
spec:
  concurrencyPolicy: Forbid
  jobTemplate:
    metadata:
      labels:
        berth.dev/app: the-nightly-reconciliation-of-invoices-against-bank-statements1
        berth.dev/files: the-nightly-reconciliation-of-invoices-against-bank-6818bcf455
        berth.dev/job: match
    spec:
      template:
        metadata:
          labels:
            berth.dev/files: the-nightly-reconciliation-of-invoices-against-bank-6818bcf455
            berth.dev/job: match
            berth.dev/job-of: the-nightly-reconciliation-of-invoices-against-bank-statements1
        spec:
          affinity:
            podAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
              - labelSelector:
                  matchLabels:
                    berth.dev/app: the-nightly-reconciliation-of-invoices-against-bank-statements1
                topologyKey: kubernetes.io/hostname
          containers:
          - args:
            - match
            image: invoices:1
            name: the-nightly-reconciliation-of-invoices-against-bank-statements1
            terminationMessagePolicy: FallbackToLogsOnError
            volumeMounts:
            - mountPath: /inbox
              name: inbox
            - mountPath: /etc/banks
              name: berth-files
              readOnly: true
              subPath: file-0
          restartPolicy: Never
          volumes:
          - name: inbox
            persistentVolumeClaim:
              claimName: the-nightly-reconciliation-of-invoices-against-bank-cdbe7806e1
          - configMap:
              name: the-nightly-reconciliation-of-invoices-against-bank-6818bcf455
            name: berth-files
  schedule: '@daily'
  suspend: false
