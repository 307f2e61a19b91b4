# What berth.yaml is rendered from.
component: server
server:
  database: {secret: berth-database}
  adminToken: {secret: berth-admin-token}
  secretKey: {secret: berth-secret-key}
  tlsSecret: berth-tls
