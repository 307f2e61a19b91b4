# What berth.yaml is rendered from. The CRD is left out, so that kubectl delete -k spares every app.
component: reconciler
crd: {install: false}
reconciler:
  server: berth-server.berth-system.svc:9090
  cluster: home
  token: {secret: berth-token}
  ca: {secret: berth-ca}
