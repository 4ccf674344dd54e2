apiVersion: v1
kind: Service
metadata: {name: db}
spec:
  clusterIP: ""
  ports: [{port: 5432}]
