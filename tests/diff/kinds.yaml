# One object of each kind, written the way charts write them: with nulls, empty collections,
# spelled-out defaults and quantities that the server respells. Names are filled in per case.
apiVersion: apps/v1
kind: Deployment
metadata:
  creationTimestamp: null
  labels: {team: shop}
spec:
  replicas: 2
  revisionHistoryLimit: 10
  minReadySeconds: 0
  selector: {matchLabels: {app: web}}
  strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 1}}
  template:
    metadata: {labels: {app: web}, annotations: {}}
    spec:
      hostNetwork: false
      automountServiceAccountToken: false
      nodeSelector: {disk: ssd}
      affinity: {}
      initContainers: []
      tolerations:
        - {key: batch, operator: Exists}
        - {key: spot, operator: Equal, value: "yes", effect: NoSchedule}
      containers:
        - name: web
          image: registry.example/web:1.0
          imagePullPolicy: IfNotPresent
          args: [serve, --port, "80"]
          env:
            - {name: SIZE, value: "1000m"}
            - {name: EMPTY, value: ""}
            - {name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
          ports:
            - {containerPort: 53, name: tcp}
            - {containerPort: 80, name: http}
          resources:
            limits: {cpu: 1000m, memory: 1024Mi}
            requests: {cpu: 0.5}
          securityContext: {allowPrivilegeEscalation: false, runAsUser: 0}
          readinessProbe: {httpGet: {port: http}, initialDelaySeconds: 0, periodSeconds: 5}
          volumeMounts: [{name: scratch, mountPath: /tmp, readOnly: false}]
        - {name: proxy, image: registry.example/proxy, resources: {}}
      volumes:
        - {name: scratch, emptyDir: {}}
        - {name: config, configMap: {name: web, defaultMode: 0440}}
        - name: token
          projected: {sources: [{serviceAccountToken: {path: token}}]}
---
apiVersion: apps/v1
kind: StatefulSet
spec:
  serviceName: db
  selector: {matchLabels: {app: db}}
  template: &template
    metadata: {labels: {app: db}}
    spec:
      containers: [{name: db, image: "registry.example/db:2"}]
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1024Mi}}}
  replicas: 3
---
apiVersion: apps/v1
kind: DaemonSet
spec:
  selector: {matchLabels: {app: db}}
  updateStrategy: {type: OnDelete}
  template: *template
---
apiVersion: batch/v1
kind: CronJob
spec:
  schedule: 0 3 * * *
  suspend: false
  jobTemplate:
    spec: &job
      backoffLimit: 2
      template:
        spec:
          restartPolicy: Never
          containers: [{name: task, image: "registry.example/task:3"}]
---
apiVersion: batch/v1
kind: Job
spec: {<<: *job, parallelism: 2}
---
apiVersion: v1
kind: Pod
spec:
  automountServiceAccountToken: false
  tolerations: [{key: batch, operator: Exists}]
  containers: [{name: task, image: "registry.example/task:3"}]
---
apiVersion: v1
kind: Service
spec:
  type: NodePort
  selector: {app: web}
  ports:
    - {name: http, port: 80, targetPort: 8080}
    - {name: metrics, port: 9090}
---
apiVersion: v1
kind: Endpoints
subsets:
  - addresses: [{ip: 192.0.2.1}, {ip: 192.0.2.2}]
    ports: [{name: db, port: 5432}]
---
apiVersion: v1
kind: ConfigMap
metadata:
  annotations: {example.test/owner: shop}
data: {size: "1.0", text: "one\ntwo\n", empty: ""}
binaryData: {blob: AAEC}
---
apiVersion: v1
kind: Secret
data: {token: b3Blbi1zZXNhbWU=}
stringData: {password: correct-horse}
---
apiVersion: v1
kind: ServiceAccount
automountServiceAccountToken: false
imagePullSecrets: [{name: pull}]
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {labels: {team: shop}}
spec:
  accessModes: [ReadWriteOnce]
  storageClassName: ""
  resources: {requests: {storage: 0.5Gi}}
---
apiVersion: v1
kind: LimitRange
spec:
  limits: [{type: Container, max: {cpu: 64.0}, defaultRequest: {cpu: 0.1}}]
---
apiVersion: v1
kind: ResourceQuota
spec:
  hard: {count/widgets.other.test: 1e3, count/gadgets.other.test: 10}
---
apiVersion: v1
kind: Namespace
metadata: {labels: {team: shop}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
spec:
  rules:
    - host: shop.example
      http:
        paths:
          - {path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
spec:
  podSelector: {}
  ingress:
    - from: [{namespaceSelector: {}, podSelector: {matchLabels: {app: web}}}]
      ports: [{port: 80}]
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  maxReplicas: 5
  metrics:
    - type: Resource
      resource: {name: memory, target: {type: AverageValue, averageValue: 1024Mi}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
spec:
  minAvailable: 1
  selector: {matchLabels: {app: web}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
rules:
  - {apiGroups: [""], resources: [pods], verbs: [get, list]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
subjects: [{kind: Group, name: readers}, {kind: ServiceAccount, name: web}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
rules: []
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
provisioner: example.test/disk
allowVolumeExpansion: false
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
webhooks:
  - name: check.example.test
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: {service: {namespace: nowhere, name: check}}
    rules: [{apiGroups: [other.test], apiVersions: [v1], operations: [CREATE], resources: [gadgets]}]
---
apiVersion: diff.example.test/v1
kind: Widget
spec:
  size: 1000m
  label: "1.0"
  colour: grey
  automatic: {}
  parts: [{name: wheel, count: 4}, {name: door, count: 2}]
  steps: [{run: cut}, {run: glue, retries: 3}]
  extra: {anything: [1, 2]}
