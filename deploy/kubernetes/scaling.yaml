# Workers follow the ledger's backlog. Redis's queues are always short, and say nothing about it.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: lipline-worker
spec:
  scaleTargetRef:
    name: lipline-worker
  minReplicaCount: 0
  maxReplicaCount: 20
  pollingInterval: 15
  cooldownPeriod: 120
  triggers:
    - type: postgresql
      metadata:
        # Jobs that wait for storage count as one: they need a worker to try them again, but not a fleet.
        query: >-
          SELECT (SELECT count(*) FROM (SELECT 1 FROM jobs WHERE state IN ('ready', 'leased') LIMIT 100000) a)
          + (SELECT count(*) FROM (SELECT 1 FROM jobs WHERE state = 'postponed' LIMIT 1) b)
        targetQueryValue: "16"
      authenticationRef:
        name: lipline-database
---
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata:
  name: lipline-database
spec:
  secretTargetRef:
    - { parameter: connection, name: lipline, key: LIPLINE_DB }
