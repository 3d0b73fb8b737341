apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 1
  selector:
    matchLabels: { app: mandelbot, role: web }
  template:
    metadata:
      labels: { app: mandelbot, role: web }
    spec:
      containers:
        - name: mandelbot
          args: [serve, --host, 0.0.0.0]
          envFrom:
            - secretRef: { name: mandelbot-web }
          resources:
            requests: { cpu: 100m, memory: 256Mi }
            limits: { memory: 1Gi }
          ports:
            - { name: http, containerPort: 8377 }
          # Not /healthz: when workers stall, the page that says so must stay up.
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            timeoutSeconds: 5
          livenessProbe:
            httpGet: { path: /livez, port: http }
            initialDelaySeconds: 30
            timeoutSeconds: 5
---
apiVersion: v1
kind: Service
metadata:
  name: web
spec:
  selector: { app: mandelbot, role: web }
  ports:
    - { name: http, port: 8377, targetPort: http }
