# With storage, an app runs one pod, which is stopped before its successor starts.
apiVersion: berth.dev/v1
kind: AppService
metadata:
  name: db
  namespace: shop
  uid: 5f0c1c1e-7d0b-4a57-9a55-0d6f3a1b2c4d
spec:
  image: postgres:17
  args: [-c, config_file=/etc/postgresql.conf]
  env:
    - name: POSTGRES_PASSWORD
      valueFrom:
        secretKeyRef: {name: db, key: password}
  ports:
    - {name: sql, containerPort: 5432}
  service: {headless: true}
  storage: # The claim has no owner reference, so it outlives the app.
    - {name: data, size: 20Gi, storageClass: fast, mountPath: /var/lib/postgresql}
  files: # The ConfigMap's name depends on the content.
    - path: /etc/postgresql.conf
      content: |
        listen_addresses = '*'
        shared_buffers = 1GB
  jobs: # A job has the app's image, variables, files and disk, and so runs on its node.
    - name: vacuum
      schedule: 0 3 * * 0
      timeZone: Europe/Paris
      command: [vacuumdb, --all]
      env: [{name: PGHOST, value: db}]
