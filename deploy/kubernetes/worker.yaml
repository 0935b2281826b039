apiVersion: apps/v1
kind: Deployment
metadata:
  name: lipline-worker
spec:
  selector:
    matchLabels: { app: lipline-worker }
  template:
    metadata:
      labels: { app: lipline-worker }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # Time to finish the chunks in hand. A worker that is killed sooner loses only those.
      terminationGracePeriodSeconds: 120
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: worker
          image: lipline
          args: [worker, --jobs, "4", --heartbeat-file, /tmp/alive]
          envFrom:
            - secretRef: { name: lipline }
          env:
            - name: LIPLINE_BROKER
              value: redis://:$(REDIS_PASSWORD)@lipline-redis:6379/0
          # Readiness, not liveness: a worker waits out an outage, and restarting it would cost its jobs.
          readinessProbe:
            exec:
              command: [sh, -c, "find /tmp/alive -mmin -1 | grep -q ."]
            periodSeconds: 15
          resources:
            requests: { cpu: "4", memory: 3Gi }
            limits: { memory: 6Gi }
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: media, mountPath: /media, readOnly: true }
      volumes:
        - name: media
          persistentVolumeClaim: { claimName: media, readOnly: true }
