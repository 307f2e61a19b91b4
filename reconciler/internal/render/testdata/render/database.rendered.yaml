# What database.yaml renders to. Rewrite it with: go test ./reconciler/internal/render -run Golden -update
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  annotations:
    berth.dev/owner: appservices/db
  labels:
    app.kubernetes.io/managed-by: berth
    berth.dev/app: db
  name: db-data
  namespace: shop
spec:
  accessModes:
  - ReadWriteOnce
  resources:
    requests:
      storage: 20Gi
  storageClassName: fast
---
apiVersion: v1
data:
  file-0: |
    listen_addresses = '*'
    shared_buffers = 1GB
immutable: true
kind: ConfigMap
metadata:
  annotations:
    berth.dev/owner: 5f0c1c1e-7d0b-4a57-9a55-0d6f3a1b2c4d
  labels:
    app.kubernetes.io/managed-by: berth
    berth.dev/app: db
  name: db-files-964cf54965
  namespace: shop
  ownerReferences:
  - apiVersion: berth.dev/v1
    blockOwnerDeletion: true
    controller: true
    kind: AppService
    name: db
    uid: 5f0c1c1e-7d0b-4a57-9a55-0d6f3a1b2c4d
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    berth.dev/owner: 5f0c1c1e-7d0b-4a57-9a55-0d6f3a1b2c4d
  labels:
    app.kubernetes.io/managed-by: berth
    berth.dev/app: db
  name: db
  namespace: shop
  ownerReferences:
  - apiVersion: berth.dev/v1
    blockOwnerDeletion: true
    controller: true
    kind: AppService
    name: db
    uid: 5f0c1c1e-7d0b-4a57-9a55-0d6f3a1b2c4d
spec:
  minReadySeconds: 10
  progressDeadlineSeconds: 610
  replicas: 1
  selector:
    matchLabels:
      berth.dev/app: db
  strategy:
    type: Recreate
  template:
    metadata:
      labels:
        berth.dev/app: db
        berth.dev/files: db-files-964cf54965
    spec:
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
          - labelSelector:
              matchLabels:
                berth.dev/app: db
            topologyKey: kubernetes.io/hostname
      containers:
      - args:
        - -c
        - config_file=/etc/postgresql.conf
        env:
        - name: POSTGRES_PASSWORD
          valueFrom:
            secretKeyRef:
              key: password
              name: db
        image: postgres:17
        lifecycle:
          preStop:
            sleep:
              seconds: 5
        name: db
        ports:
        - containerPort: 5432
          name: sql
        startupProbe:
          failureThreshold: 3600
          periodSeconds: 1
          tcpSocket:
            port: 5432
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - mountPath: /var/lib/postgresql
          name: data
        - mountPath: /etc/postgresql.conf
          name: berth-files
          readOnly: true
          subPath: file-0
      terminationGracePeriodSeconds: 35
      topologySpreadConstraints:
      - labelSelector:
          matchLabels:
            berth.dev/app: db
        matchLabelKeys:
        - pod-template-hash
        maxSkew: 1
        topologyKey: kubernetes.io/hostname
        whenUnsatisfiable: ScheduleAnyway
      - labelSelector:
          matchLabels:
            berth.dev/app: db
        matchLabelKeys:
        - pod-template-hash
        maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: ScheduleAnyway
      volumes:
      - name: data
        persistentVolumeClaim:
          claimName: db-data
      - configMap:
          name: db-files-964cf54965
        name: berth-files
---
apiVersion: v1
kind: Service
metadata:
  annotations:
    berth.dev/owner: 5f0c1c1e-7d0b-4a57-9a55-0d6f3a1b2c4d
  labels:
    app.kubernetes.io/managed-by: berth
    berth.dev/app: db
  name: db
  namespace: shop
  ownerReferences:
  - apiVersion: berth.dev/v1
    blockOwnerDeletion: true
    controller: true
    kind: AppService
    name: db
    uid: 5f0c1c1e-7d0b-4a57-9a55-0d6f3a1b2c4d
spec:
  clusterIP: None
  ports:
  - name: sql
    port: 5432
    protocol: TCP
    targetPort: sql
  selector:
    berth.dev/app: db
  type: ClusterIP
---
apiVersion: batch/v1
kind: CronJob
metadata:
  annotations:
    berth.dev/owner: 5f0c1c1e-7d0b-4a57-9a55-0d6f3a1b2c4d
  labels:
    app.kubernetes.io/managed-by: berth
    berth.dev/app: db
  name: db-vacuum
  namespace: shop
  ownerReferences:
  - apiVersion: berth.dev/v1
    blockOwnerDeletion: true
    controller: true
    kind: AppService
    name: db
    uid: 5f0c1c1e-7d0b-4a57-9a55-0d6f3a1b2c4d
spec:
  concurrencyPolicy: Forbid
  jobTemplate:
    metadata:
      labels:
        berth.dev/app: db
        berth.dev/files: db-files-964cf54965
        berth.dev/job: vacuum
    spec:
      template:
        metadata:
          labels:
            berth.dev/files: db-files-964cf54965
            berth.dev/job: vacuum
            berth.dev/job-of: db
        spec:
          affinity:
            podAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
              - labelSelector:
                  matchLabels:
                    berth.dev/app: db
                topologyKey: kubernetes.io/hostname
          containers:
          - command:
            - vacuumdb
            - --all
            env:
            - name: POSTGRES_PASSWORD
              valueFrom:
                secretKeyRef:
                  key: password
                  name: db
            - name: PGHOST
              value: db
            image: postgres:17
            name: db
            terminationMessagePolicy: FallbackToLogsOnError
            volumeMounts:
            - mountPath: /var/lib/postgresql
              name: data
            - mountPath: /etc/postgresql.conf
              name: berth-files
              readOnly: true
              subPath: file-0
          restartPolicy: Never
          volumes:
          - name: data
            persistentVolumeClaim:
              claimName: db-data
          - configMap:
              name: db-files-964cf54965
            name: berth-files
  schedule: 0 3 * * 0
  suspend: false
  timeZone: Europe/Paris
