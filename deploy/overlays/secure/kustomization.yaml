# Mutual TLS, tokens and your own models. docs/deployment.md shows how to make what it mounts.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  - ../../base

patches:
  - path: deployment.yaml
