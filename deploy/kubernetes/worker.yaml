apiVersion: apps/v1
kind: Deployment
metadata:
  name: worker
spec:
  replicas: 2
  selector:
    matchLabels: { app: mandelbot, role: worker }
  template:
    metadata:
      labels: { app: mandelbot, role: worker }
    spec:
      containers:
        - name: mandelbot
          args: [worker]
          envFrom:
            - secretRef: { name: mandelbot-jobs }
          resources:
            requests: { cpu: "1", memory: 1Gi }
            limits: { memory: 4Gi }
