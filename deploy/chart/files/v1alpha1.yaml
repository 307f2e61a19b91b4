# The CRD's second version. reconciler/api/v1alpha1 says how it is converted.
name: v1alpha1
served: true
storage: false
subresources:
  status: {}
additionalPrinterColumns:
  - {name: State, type: string, jsonPath: .status.state}
  - {name: Image, type: string, jsonPath: .spec.image}
  - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
schema:
  openAPIV3Schema:
    description: AppService is an application that Berth runs in this cluster. Version v1 has more fields.
    type: object
    required: [spec]
    # A write is checked only against the version that it uses, so v1's rules are repeated here.
    x-kubernetes-validations:
      - rule: self.metadata.name.matches('^[a-z]([-a-z0-9]{0,61}[a-z0-9])?$')
        message: the name must be 1 to 63 lowercase letters, digits or hyphens, starting with a letter and not ending with a hyphen
      - rule: "!has(self.spec.replicas) || !has(self.status) || !has(self.status.hasStorage)"
        fieldPath: .spec.replicas
        message: storage serves one pod, so leave replicas out
      - rule: "!has(oldSelf.status) || has(self.status) && self.status == oldSelf.status"
        fieldPath: .status
        message: the status can be written only through berth.dev/v1
    properties:
      apiVersion: {type: string}
      kind: {type: string}
      metadata: {type: object}
      spec:
        description: What should run.
        type: object
        required: [image]
        properties:
          image:
            description: The image, such as nginx:1.27.
            type: string
            minLength: 1
          replicas:
            description: How many pods to run. Default 2. A lower number that was set through v1 is kept, and not shown.
            type: integer
            format: int32
            minimum: 2
      status:
        description: How it is doing.
        type: object
        properties:
          state:
            description: PROGRESSING, READY, DEGRADED or FAILED.
            type: string
          observedGeneration:
            description: The metadata.generation that this status describes.
            type: integer
            format: int64
          replicas:
            description: Pod counts, as in v1.
            type: object
            additionalProperties: {type: integer}
          conditions:
            description: Ready, and Reconciling or Stalled while they are true.
            type: array
            items: {type: object, x-kubernetes-preserve-unknown-fields: true}
          hasStorage:
            description: Present if the app has storage, and so runs one pod at most.
            type: boolean
          v1:
            description: The rest of the app's spec and status, which every write keeps.
            type: object
            x-kubernetes-preserve-unknown-fields: true
