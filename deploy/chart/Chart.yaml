apiVersion: v2
name: berth
description: Berth's API server, the reconciler of one cluster, or the operator alone.
type: application
kubeVersion: ">=1.30.0-0"
# make dist sets both.
version: 0.0.0-dev
appVersion: v0.0.0-dev
