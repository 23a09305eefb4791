apiVersion: strake.dev/v1alpha1
kind: Stack
metadata: { name: shop }
spec:
  targets:
    - { name: staging, context: strake-staging, wave: 1, soak: 3s, vars: { replicas: 1 } }
    - { name: production, context: strake-production, wave: 2, vars: { replicas: 3 } }
  apps:
    - name: cache
      namespace: shop
      chart: ../charts/cache
    - name: guestbook
      namespace: shop
      chart: ../charts/guestbook
      needs: [cache]
      values:
        - replicas: ${vars.replicas}
