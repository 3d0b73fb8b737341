apiVersion: apps/v1
kind: Deployment
metadata:
  name: scheduler
spec:
  replicas: 1
  selector:
    matchLabels: { app: mandelbot, role: scheduler }
  template:
    metadata:
      labels: { app: mandelbot, role: scheduler }
    spec:
      containers:
        - name: mandelbot
          args: [scheduler]
          envFrom:
            - secretRef: { name: mandelbot-jobs }
          resources:
            requests: { cpu: 100m, memory: 256Mi }
            limits: { memory: 1Gi }
