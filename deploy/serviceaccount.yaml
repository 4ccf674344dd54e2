apiVersion: v1
kind: ServiceAccount
metadata:
  name: drift-reporter
  namespace: drift-reporter
