apiVersion: strake.dev/v1alpha1
kind: Stack
metadata:
  name: sample
spec:
  apps:
    - name: web
      namespace: default
      files: [app.yml]
