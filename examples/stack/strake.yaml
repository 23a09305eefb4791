# yaml-language-server: $schema=../../docs/reference/stack.schema.json
# Three apps on two targets. Here the targets are two namespaces of one sandbox; yours would name two contexts.
apiVersion: strake.dev/v1alpha1
kind: Stack
metadata:
  name: guestbook
spec:
  vars:
    context: strake-default
    replicas: 1
  targets:
    - name: staging
      context: ${vars.context}
      wave: 1
      soak: 5s
    - name: production
      context: ${vars.context}
      wave: 2
      vars:
        replicas: 3
      overrides:
        cache:
          values: [{ megabytes: 256 }]
        hello:
          enabled: false
  apps:
    - name: cache
      namespace: ${target.name}
      chart: ../charts/cache
      outputs:
        address: { apiVersion: v1, kind: Service, name: cache, fieldPath: spec.clusterIP }
    - name: guestbook
      namespace: ${target.name}
      chart: ../charts/guestbook
      needs: [cache]
      values:
        - replicas: ${vars.replicas}
          welcome: This is ${target.name}, with its cache at ${apps.cache.address}
    - name: hello
      namespace: ${target.name}
      files: [../hello]
