# Needs KEDA, a PostgreSQL server, the secret "lipline" and the claim "media"; see docs/deployment.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - redis.yaml
  - worker.yaml
  - scaling.yaml
  - metrics.yaml
images:
  - name: lipline
    newName: registry.example.com/lipline
    newTag: "0.1.0"
