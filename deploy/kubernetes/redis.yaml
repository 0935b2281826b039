# Redis holds nothing that the database cannot make again, so it has no volume and no replica.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: lipline-redis
spec:
  selector:
    matchLabels: { app: lipline-redis }
  strategy: { type: Recreate }
  template:
    metadata:
      labels: { app: lipline-redis }
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 999
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: redis
          image: redis:7
          args: [redis-server, --save, "", --requirepass, $(REDIS_PASSWORD)]
          env:
            - name: REDIS_PASSWORD
              valueFrom:
                secretKeyRef: { name: lipline, key: REDIS_PASSWORD }
          ports:
            - containerPort: 6379
          readinessProbe:
            tcpSocket: { port: 6379 }
          resources:
            requests: { cpu: 50m, memory: 64Mi }
            limits: { memory: 256Mi }
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
---
apiVersion: v1
kind: Service
metadata:
  name: lipline-redis
spec:
  selector: { app: lipline-redis }
  ports:
    - port: 6379
