# Every field of a spec, even those that validation would not allow together, for
# the test of pinned pod templates. Put a new field in a new file: this one must not change.
apiVersion: berth.dev/v1
kind: AppService
metadata:
  name: everything
  namespace: shop
  uid: 5f0c1c1e-7d0b-4a57-9a55-0d6f3a1b2c4d
spec:
  image: app:1
  containerName: main
  imagePullPolicy: Always
  command: [app]
  args: [serve]
  workingDir: /srv
  env:
    - {name: TEXT, value: text}
    - {name: SECRET, valueFrom: {secretKeyRef: {name: db, key: url, optional: true}}}
    - {name: CONFIG, valueFrom: {configMapKeyRef: {name: app, key: mode}}}
    - {name: POD, valueFrom: {fieldRef: {apiVersion: v1, fieldPath: metadata.name}}}
    - {name: LIMIT, valueFrom: {resourceFieldRef: {containerName: main, resource: limits.memory, divisor: 1Mi}}}
  envFrom:
    - {secretRef: {name: db, optional: true}, prefix: DB_}
    - {configMapRef: {name: app}}
  resources:
    requests: {cpu: 0.5, memory: 1024Mi}
    limits: {memory: 2Gi}
  readinessProbe:
    httpGet: {path: /ready, port: http, host: localhost, scheme: HTTPS, httpHeaders: [{name: Accept, value: text/plain}]}
    initialDelaySeconds: 1
    timeoutSeconds: 2
    periodSeconds: 3
    successThreshold: 4
    failureThreshold: 5
  livenessProbe: {tcpSocket: {port: 8080, host: localhost}, terminationGracePeriodSeconds: 6}
  startupProbe: {grpc: {port: 8080, service: app}}
  lifecycle:
    postStart: {exec: {command: [warm]}}
    preStop: {sleep: {seconds: 5}}
  securityContext:
    runAsUser: 1000
    runAsGroup: 1001
    runAsNonRoot: true
    seccompProfile: {type: Localhost, localhostProfile: app.json}
    appArmorProfile: {type: RuntimeDefault}
    seLinuxOptions: {user: u, role: r, type: t, level: s0}
    readOnlyRootFilesystem: true
    allowPrivilegeEscalation: false
    privileged: false
    capabilities: {add: [NET_BIND_SERVICE], drop: [ALL]}
  volumeMounts:
    - {name: config, mountPath: /etc/app, subPath: app, readOnly: true}
  replicas: 1
  autoscaling: {minReplicas: 2, maxReplicas: 4, cpuUtilization: 50, memoryUtilization: 60}
  ports:
    - {name: http, containerPort: 8080, protocol: TCP, expose: true, servicePort: 80, servicePortName: web, appProtocol: http, nodePort: 30000}
  service:
    enabled: true
    name: front
    type: NodePort
    headless: true
    annotations: {note: service}
    sessionAffinity: ClientIP
    externalTrafficPolicy: Local
    internalTrafficPolicy: Local
    loadBalancerSourceRanges: [192.0.2.0/24]
    publishNotReadyAddresses: true
  routes:
    - {host: example.com, path: /app, port: http, tlsSecret: tls}
  initContainers:
    - name: agent
      image: agent:1
      imagePullPolicy: Never
      restartPolicy: Always
      command: [agent]
      args: [watch]
      workingDir: /tmp
      env: [{name: MODE, value: quiet}]
      envFrom: [{configMapRef: {name: agent}}]
      resources: {requests: {cpu: 10m}}
      readinessProbe: {exec: {command: [ready]}}
      livenessProbe: {exec: {command: [alive]}}
      startupProbe: {exec: {command: [started]}}
      lifecycle: {preStop: {httpGet: {port: 7000}}}
      securityContext: {runAsUser: 0}
      volumeMounts: [{name: scratch, mountPath: /tmp}]
      ports: [{name: agent, containerPort: 7000, protocol: UDP}]
  sidecars:
    - {name: proxy, image: proxy:1}
  volumes:
    - {name: scratch, emptyDir: {medium: Memory, sizeLimit: 64Mi}}
    - {name: keys, secret: {secretName: tls, items: [{key: tls.key, path: key, mode: 256}], defaultMode: 288, optional: true}}
    - {name: config, configMap: {name: app, items: [{key: mode, path: app/mode}], defaultMode: 292, optional: false}}
    - {name: shared, persistentVolumeClaim: {claimName: shared, readOnly: true}}
  podSecurityContext:
    runAsUser: 2000
    runAsGroup: 2001
    runAsNonRoot: false
    seccompProfile: {type: RuntimeDefault}
    appArmorProfile: {type: Unconfined}
    seLinuxOptions: {level: s1}
    fsGroup: 2002
    fsGroupChangePolicy: OnRootMismatch
    supplementalGroups: [2003]
    sysctls: [{name: net.ipv4.tcp_syncookies, value: "1"}]
  serviceAccountName: app
  imagePullSecrets: [{name: registry}]
  nodeSelector: {pool: apps}
  tolerations:
    - {key: pool, operator: Equal, value: apps, effect: NoExecute, tolerationSeconds: 60}
  podLabels: {tier: front}
  podAnnotations: {note: pod}
  terminationGracePeriodSeconds: 45
  files:
    - {path: /etc/one, content: one}
    - {path: /etc/empty}
  storage:
    - {name: data, size: 1Gi, storageClass: fast, mountPath: /data}
  jobs:
    - name: sweep
      schedule: "@daily"
      timeZone: UTC
      command: [app]
      args: [sweep]
      env: [{name: TEXT, value: other}]
      resources: {requests: {cpu: 1}}
      suspend: true
      backoffLimit: 0
      activeDeadlineSeconds: 60
  rollout: {strategy: RollingUpdate, maxSurge: 1, maxUnavailable: 10%, minReadySeconds: 5, deadlineSeconds: 100, autoRollback: true}
  dependsOn:
    - appService: db
    - resource: {apiVersion: example.com/v1, kind: Queue, name: orders, condition: Available}
  restartOnConfigChange: true
  adopt: true
  selector: {app: everything}
  podPatch: {enableServiceLinks: false}
  control: {restartStamp: "2026-01-01T00:00:00Z"}
