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
            # Indexing starts a helper of about 100 MB for each CPU that it may use.
            limits: { cpu: "4", memory: 4Gi }
