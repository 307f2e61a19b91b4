apiVersion: berth.dev/v1
kind: AppService
metadata: {name: web, namespace: dev}
spec:
  image: app:1
  ports: [{containerPort: 8080}]
  rollout:
    readyWhen: Listening
    drainSeconds: 20
    canary:
      enabled: true
      steps: [{percent: 10, pauseSeconds: 120, manual: true}]
      checks: [{name: errors, query: vector(0), min: 0, max: 0.01, warmUpSeconds: 30, intervalSeconds: 10, failureLimit: 2, onNoData: Pass}]
