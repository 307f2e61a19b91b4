# A web server behind a route, which meets the "restricted" Pod Security Standard
# and drains its connections during a rollout.
#
# On a real cluster, change the host below to one that points at your Ingress
# controller or Gateway.
name: web
labels:
  app.kubernetes.io/part-of: examples
spec:
  image: nginxinc/nginx-unprivileged:1.27-alpine
  replicas: 2

  ports:
    - name: http
      containerPort: 8080
      servicePort: 80 # other apps reach it at http://web
  routes:
    - host: web.example.com # for HTTPS, add tlsSecret: NAME

  # Changing a file rolls the pods, as changing the image does.
  files:
    - path: /etc/nginx/conf.d/default.conf
      content: |
        server {
          listen 8080;
          server_tokens off;

          location = /healthz {
            access_log off;
            return 204;
          }
          location / {
            root /usr/share/nginx/html;
          }
        }

  resources:
    requests: {cpu: 50m, memory: 32Mi}
    limits: {memory: 128Mi}

  readinessProbe:
    httpGet: {path: /healthz, port: http}
    periodSeconds: 5
  # Slower to fail than readiness: a busy pod should lose traffic before it is restarted.
  livenessProbe:
    httpGet: {path: /healthz, port: http}
    failureThreshold: 6

  # Proxies learn that a pod is leaving a moment after it is told to stop, so it serves a little longer.
  lifecycle:
    preStop:
      sleep: {seconds: 5}
  rollout:
    maxSurge: 1
    maxUnavailable: 0

  securityContext:
    runAsNonRoot: true
    runAsUser: 101
    readOnlyRootFilesystem: true
    allowPrivilegeEscalation: false
    capabilities: {drop: [ALL]}
    seccompProfile: {type: RuntimeDefault}

  # With the root read-only, nginx needs a place for its pid file and buffers.
  volumes:
    - name: tmp
      emptyDir: {sizeLimit: 256Mi}
  volumeMounts:
    - {name: tmp, mountPath: /tmp}
