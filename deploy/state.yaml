# Shipped without data, so that applying it again leaves what the runs have stored.
apiVersion: v1
kind: ConfigMap
metadata:
  name: drift-reporter-state
  namespace: drift-reporter
