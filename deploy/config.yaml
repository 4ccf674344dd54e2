apiVersion: v1
kind: ConfigMap
metadata:
  name: drift-reporter-config
  namespace: drift-reporter
data:
  config.yaml: |
    # A ConfigMap is no place for a secret: write {env: NAME} and put NAME in the Secret.
    # If you raise the deadline, raise the CronJob's activeDeadlineSeconds by as much.
    deadline: 4m
