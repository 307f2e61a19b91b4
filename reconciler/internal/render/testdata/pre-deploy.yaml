apiVersion: berth.dev/v1
kind: AppService
metadata: {name: web, namespace: dev}
spec:
  image: app:1
  ports: [{containerPort: 8080}]
  rollout: {readyWhen: Listening, drainSeconds: 20}
  preDeploy:
    command: [rake]
    args: ["db:migrate"]
    env: [{name: ROLE, value: owner}]
    resources: {limits: {memory: 1Gi}}
    timeoutSeconds: 60
    irreversible: true
