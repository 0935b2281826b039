# Always up, even with no workers. It also creates the tables that KEDA reads, and is the place for commands:
#   kubectl exec deploy/lipline-metrics -- lipline submit /media
apiVersion: apps/v1
kind: Deployment
metadata:
  name: lipline-metrics
spec:
  selector:
    matchLabels: { app: lipline-metrics }
  template:
    metadata:
      labels: { app: lipline-metrics }
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9464"
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 5
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: metrics
          image: lipline
          args: [metrics, --host, 0.0.0.0, --port, "9464"]
          envFrom:
            - secretRef: { name: lipline }
          ports:
            - { name: metrics, containerPort: 9464 }
          readinessProbe:
            tcpSocket: { port: metrics }
          resources:
            requests: { cpu: 50m, memory: 256Mi }
            limits: { memory: 1Gi }
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: media, mountPath: /media, readOnly: true }
      volumes:
        - name: media
          persistentVolumeClaim: { claimName: media, readOnly: true }
