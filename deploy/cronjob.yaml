apiVersion: batch/v1
kind: CronJob
metadata:
  name: drift-reporter
  namespace: drift-reporter
spec:
  schedule: "*/5 * * * *"
  timeZone: UTC
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 240
  successfulJobsHistoryLimit: 1
  failedJobsHistoryLimit: 3
  jobTemplate:
    spec:
      # A run retries by itself, and the next run sends whatever it could not.
      backoffLimit: 0
      # The run's own deadline, plus 45 seconds to schedule the Pod and pull the image.
      activeDeadlineSeconds: 285
      template:
        metadata:
          labels:
            app.kubernetes.io/name: drift-reporter
            app.kubernetes.io/component: reporter
        spec:
          restartPolicy: Never
          serviceAccountName: drift-reporter
          automountServiceAccountToken: true
          # A Service named drift-reporter would add DRIFT_REPORTER_* variables.
          enableServiceLinks: false
          # After SIGTERM a run needs up to 15 seconds to record what it has sent.
          terminationGracePeriodSeconds: 30
          securityContext:
            runAsNonRoot: true
            seccompProfile: {type: RuntimeDefault}
          containers:
            - name: drift-reporter
              image: drift-reporter:0.1.0
              imagePullPolicy: IfNotPresent
              args: [run]
              env:
                - {name: DRIFT_REPORTER_CONFIG, value: /etc/drift-reporter/config/config.yaml}
              # Yours to create, with DRIFT_REPORTER_CLUSTER and SLACK_WEBHOOK_URL. It is not
              # optional: a run without it would store its state under the wrong cluster name.
              envFrom:
                - secretRef: {name: drift-reporter}
              resources:
                requests: {cpu: 100m, memory: 96Mi}
                limits: {cpu: "1", memory: 256Mi}
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: {drop: [ALL]}
              volumeMounts:
                - {name: config, mountPath: /etc/drift-reporter/config, readOnly: true}
                - {name: secrets, mountPath: /etc/drift-reporter/secrets, readOnly: true}
                - {name: tmp, mountPath: /tmp}
          volumes:
            - name: config
              configMap: {name: drift-reporter-config}
            - name: secrets
              secret: {secretName: drift-reporter}
            - name: tmp
              emptyDir: {sizeLimit: 16Mi}
