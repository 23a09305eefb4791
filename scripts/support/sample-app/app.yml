apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
  labels: { app: sample }
data:
  greeting: "Hello, world"
  page.txt: |
    Welcome
---
apiVersion: v1
kind: Secret
metadata:
  name: login
stringData:
  password: "not-a-real-1"
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: web
---
apiVersion: v1
kind: Service
metadata:
  name: web
spec:
  selector:
    app: sample
  ports:
    - port: 80
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 0
  selector:
    matchLabels:
      app: sample
  template:
    metadata:
      labels:
        app: sample
    spec:
      containers:
        - name: web
          image: images.example/web:1.0
          args:
            - serve
