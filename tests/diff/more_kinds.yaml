# Kinds that have no namespace or are rarely edited. NAME stands for a name of the test's own.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: gears.NAME.example.test}
spec:
  group: NAME.example.test
  scope: Namespaced
  names: {kind: Gear, plural: gears}
  versions:
    - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: belts.NAME.example.test, creationTimestamp: null, labels: {}}
spec:
  group: NAME.example.test
  scope: Namespaced
  preserveUnknownFields: false
  names: {kind: Belt, plural: belts, categories: []}
  versions:
    - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v9.NAME.example.test}
spec: {group: NAME.example.test, version: v9, groupPriorityMinimum: 1, versionPriority: 1, insecureSkipTLSVerify: false}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: NAME-mutating}
webhooks:
  - name: change.example.test
    admissionReviewVersions: [v1]
    sideEffects: None
    namespaceSelector: {}
    clientConfig: {url: "https://127.0.0.1:1/"}
    rules: [{apiGroups: [other.test], apiVersions: [v1], operations: [CREATE], resources: [gadgets]}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: NAME-policy}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [other.test], apiVersions: [v1], operations: [CREATE], resources: [gadgets]}]
  validations: [{expression: "true"}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: NAME-binding}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
subjects: [{kind: User, name: reader}, {apiGroup: "", kind: ServiceAccount, name: web, namespace: NAME}]
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: NAME-priority}
value: 10
globalDefault: false
---
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: {name: NAME-ingress}
spec: {controller: example.test/ingress, parameters: {kind: Gadget, name: web}}
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: {name: NAME-runtime}
handler: sandbox
overhead: {podFixed: {cpu: 0.25}}
---
apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata: {name: NAME-driver}
spec: {attachRequired: false, volumeLifecycleModes: []}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: NAME-volume}
spec:
  capacity: {storage: 1024Mi}
  accessModes: [ReadWriteOnce]
  storageClassName: ""
  hostPath: {path: /srv}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: slice}
addressType: IPv4
endpoints: [{addresses: [192.0.2.1]}]
ports: [{port: 80}]
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata: {name: NAME-flow}
spec:
  priorityLevelConfiguration: {name: catch-all}
  rules:
    - subjects: [{kind: User, user: {name: nobody}}]
      resourceRules: [{verbs: [get], apiGroups: [""], resources: [pods], namespaces: ["*"], clusterScope: false}]
