# What Git renders to.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: shop
spec:
  replicas: 2
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
        - name: web
          image: registry.example/web:1.4.0
          resources:
            limits: {cpu: 1000m, memory: 1Gi}
---
apiVersion: v1
kind: Secret
metadata:
  name: web
  namespace: shop
stringData:
  password: example-only
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: web
  namespace: shop
data:
  theme: dark
