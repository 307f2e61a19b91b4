# A web app. Its routes become one Ingress.
apiVersion: berth.dev/v1
kind: AppService
metadata:
  name: web
  namespace: shop
  uid: 5f0c1c1e-7d0b-4a57-9a55-0d6f3a1b2c4d
  labels: # These go on the objects, and not on the pods.
    team: storefront
spec:
  image: registry.example.com/web:2.4
  replicas: 3
  ports:
    - {name: http, containerPort: 8080, servicePort: 80}
    - {containerPort: 9000} # The Service calls this one tcp-9000.
    - {name: metrics, containerPort: 9090, expose: false}
  readinessProbe:
    httpGet: {path: /healthz, port: http}
  rollout: {maxSurge: 1, maxUnavailable: 0}
  routes:
    - {host: shop.example.com, tlsSecret: shop-tls} # To the first port.
    - {host: shop.example.com, path: /api, port: 9000}
    - {host: admin.example.com, port: 9000}
  control: # The mirror copies this from the environment.
    routing: {ingressClass: public}
