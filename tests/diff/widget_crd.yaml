apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: widgets.diff.example.test
spec:
  group: diff.example.test
  scope: Namespaced
  preserveUnknownFields: false
  names: {kind: Widget, plural: widgets}
  versions:
    - name: v1
      served: true
      storage: true
      deprecated: false
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                size:
                  x-kubernetes-int-or-string: true
                  pattern: ^[0-9.]+([KMGTPE]i|[numkMGTPE])?$
                label: {type: string}
                colour: {type: string, default: grey}
                automatic: {type: object, properties: {prune: {type: boolean}}}
                parts:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [name]
                  items:
                    type: object
                    required: [name]
                    properties: {name: {type: string}, count: {type: integer}}
                steps:
                  type: array
                  items:
                    type: object
                    nullable: false
                    properties: {run: {type: string}, retries: {type: integer, default: 1}}
                extra: {type: object, x-kubernetes-preserve-unknown-fields: true}
