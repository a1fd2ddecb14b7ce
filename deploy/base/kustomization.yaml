apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  - deployment.yaml
  - services.yaml
  - scaling.yaml

labels:
  - pairs:
      app.kubernetes.io/name: tictactoe-server
    includeSelectors: true

# Point this at the image that you pushed.
images:
  - name: tictactoe-server
    newTag: VERSION
