apiVersion: v1
kind: Service
metadata:
  name: db
  namespace: shop
  annotations:
    argocd.argoproj.io/tracking-id: db:/Service:shop/db
    kubectl.kubernetes.io/last-applied-configuration: |
      {"apiVersion":"v1","kind":"Service","metadata":{"name":"db"},"spec":{"clusterIP":"","ports":[{"port":5432}]}}
spec:
  type: ClusterIP
  clusterIP: 10.96.75.63
  ports: [{port: 5432, protocol: TCP, targetPort: 5432}]
