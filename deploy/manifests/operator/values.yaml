# What berth.yaml is rendered from. The CRD is left out, so that kubectl delete -k spares every app.
component: operator
crd: {install: false}
