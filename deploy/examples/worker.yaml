# A background worker. It has no ports, so it gets no Service, and its health is
# the age of a file that it touches. The loop stands in for your own program.
#
# It needs nothing else. To give it variables, create a Secret:
#
#   kubectl -n dev create secret generic worker --from-env-file=worker.env
name: worker
labels:
  app.kubernetes.io/part-of: examples
spec:
  image: busybox:1.37
  replicas: 1
  command: [sh, /scripts/work.sh]

  files:
    - path: /scripts/work.sh
      content: |
        # Finish the task in hand when told to stop.
        stopping=false
        trap 'stopping=true' TERM

        until $stopping; do
          echo "$WORKER_NAME is working"
          touch /tmp/heartbeat
          sleep 5
        done

  env:
    - name: WORKER_NAME
      valueFrom:
        fieldRef: {fieldPath: metadata.name}
  envFrom:
    - secretRef: {name: worker, optional: true}
  # A process reads its variables once, so new ones take new pods.
  restartOnConfigChange: true

  resources:
    requests: {cpu: 10m, memory: 16Mi}
    limits: {memory: 64Mi}

  livenessProbe:
    exec:
      command: [sh, -c, "find /tmp/heartbeat -mmin -2 | grep -q ."]
    periodSeconds: 30
  # Longer than the longest task.
  terminationGracePeriodSeconds: 60

  securityContext:
    runAsNonRoot: true
    runAsUser: 65534
    allowPrivilegeEscalation: false
    capabilities: {drop: [ALL]}
    seccompProfile: {type: RuntimeDefault}
