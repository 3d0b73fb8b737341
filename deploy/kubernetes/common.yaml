# What the scheduler, the workers and the web server share. kustomization.yaml merges it into each.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
spec:
  template:
    spec:
      terminationGracePeriodSeconds: 360 # More than timing.job_seconds.
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: mandelbot
          image: mandelbot
          env:
            - name: BROKER_URL
              value: redis://redis:6379/0
            - name: DATABASE_URL
              valueFrom:
                secretKeyRef: { name: mandelbot-database, key: DATABASE_URL }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: config, mountPath: /etc/mandelbot, readOnly: true }
            - { name: state, mountPath: /var/lib/mandelbot }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: config, configMap: { name: mandelbot } }
        - { name: state, emptyDir: {} } # Clones and indexes, which a new pod builds again.
        - { name: tmp, emptyDir: {} }
