# An autoscaled HTTP API, which rolls out only once the database is ready.
# PostgREST serves the tables of the schema "api" that the role "anonymous" may use.
#
# On a real cluster, the autoscaler needs a metrics server. Once the database is
# ready, create the roles and the schema:
#
#   kubectl -n dev exec -it deploy/database -- psql \
#     -c 'CREATE ROLE anonymous' -c 'CREATE ROLE api LOGIN NOINHERIT IN ROLE anonymous' \
#     -c 'CREATE SCHEMA api' -c 'GRANT USAGE ON SCHEMA api TO anonymous' -c '\password api'
#
# Then store the password that you chose, from a file with no final newline:
#
#   kubectl -n dev create secret generic api --from-file=password=FILE
name: api
labels:
  app.kubernetes.io/part-of: examples
spec:
  image: postgrest/postgrest:v12.2.3

  # This orders rollouts only. If the database fails later, these pods keep running.
  dependsOn:
    - appService: database

  autoscaling:
    minReplicas: 2
    maxReplicas: 6
    cpuUtilization: 70 # percent of the request below
  resources:
    requests: {cpu: 100m, memory: 64Mi}
    limits: {memory: 256Mi}

  ports:
    - {name: http, containerPort: 3000, servicePort: 80}
    - {name: admin, containerPort: 3001, expose: false} # for the probes only

  env:
    - {name: PGHOST, value: database} # an app's Service is named for its id
    - {name: PGDATABASE, value: app}
    - {name: PGUSER, value: api}
    # Optional only so that the example starts in berth-dev. Drop that in your
    # copy, and the app's status names the Secret while it is missing.
    - name: PGPASSWORD
      valueFrom:
        secretKeyRef: {name: api, key: password, optional: true}
    - {name: PGRST_DB_SCHEMAS, value: api}
    - {name: PGRST_DB_ANON_ROLE, value: anonymous}
    - {name: PGRST_DB_POOL, value: "10"} # times maxReplicas, under Postgres' 100 connections
    - {name: PGRST_ADMIN_SERVER_PORT, value: "3001"}
  restartOnConfigChange: true

  # Only readiness looks at the database: restarting these pods would not mend it.
  readinessProbe:
    httpGet: {path: /ready, port: admin}
  livenessProbe:
    httpGet: {path: /live, port: admin}

  securityContext:
    runAsNonRoot: true
    runAsUser: 1000
    readOnlyRootFilesystem: true
    allowPrivilegeEscalation: false
    capabilities: {drop: [ALL]}
    seccompProfile: {type: RuntimeDefault}
