"""What the API server does to built-in kinds in code, and so does not publish in OpenAPI."""

from typing import Any

from reporter.diff.paths import Object, mapping_at, text_at, value_at

ASSIGNED = object()
"""The server picks this value, and keeps it when a manifest leaves the field out."""

_FILE_MODE = {"defaultMode": 0o644}
_WORKLOAD = {"replicas": 1, "revisionHistoryLimit": 10}
_MATCHING = {"matchPolicy": "Equivalent", "namespaceSelector": {}, "objectSelector": {}}
_WEBHOOK = _MATCHING | {"failurePolicy": "Fail", "timeoutSeconds": 10}


def _pull_policy(image: str) -> str:
    name, _, digest = image.partition("@")
    tag = name.rpartition("/")[2].partition(":")[2]
    return "Always" if tag == "latest" or (image and not tag and not digest) else "IfNotPresent"


def _when(field: str, values: tuple[Any, ...], result: Any) -> Any:
    return lambda parent: result if parent.get(field) in values else None


_CONTAINER = {
    "imagePullPolicy": lambda container: _pull_policy(text_at(container, "image")),
    "terminationMessagePath": "/dev/termination-log",
    "terminationMessagePolicy": "File",
}
_ROLLING = {"type": "RollingUpdate", "rollingUpdate": _when("type", ("RollingUpdate", None), {})}
_DOUBLING = {"type": "Percent", "value": 100, "periodSeconds": 15}
_ONE_DEVICE = {"allocationMode": "ExactCount", "count": 1}
_VOLUME_MODE = {"volumeMode": "Filesystem"}

# By type, then field. A function gets the mapping that holds the field.
_DEFAULTS: dict[str, dict[str, Any]] = {
    "CSIDriverSpec": {
        "attachRequired": True,
        "fsGroupPolicy": "ReadWriteOnceWithFSType",
        "podInfoOnMount": False,
        "requiresRepublish": False,
        "seLinuxMount": False,
        "storageCapacity": False,
        "volumeLifecycleModes": ["Persistent"],
    },
    "ClientIPConfig": {"timeoutSeconds": 10800},
    "ConfigMapVolumeSource": _FILE_MODE,
    "Container": _CONTAINER,
    "CronJobSpec": {
        "concurrencyPolicy": "Allow",
        "failedJobsHistoryLimit": 1,
        "successfulJobsHistoryLimit": 3,
        "suspend": False,
    },
    "CustomResourceConversion": {"strategy": "None"},
    "CustomResourceDefinitionNames": {
        "listKind": lambda names: text_at(names, "kind") + "List",
        "singular": lambda names: text_at(names, "kind").lower(),
    },
    "CustomResourceDefinitionSpec": {"conversion": {}},
    "DaemonSetSpec": {"revisionHistoryLimit": 10},
    "DaemonSetUpdateStrategy": _ROLLING,
    "DeploymentSpec": _WORKLOAD | {"progressDeadlineSeconds": 600},
    "DeploymentStrategy": _ROLLING,
    "DeviceSubRequest": _ONE_DEVICE,
    "DeviceTaint": {"timeAdded": ASSIGNED},
    "DownwardAPIVolumeSource": _FILE_MODE,
    "EndpointPort": {"protocol": "TCP"},
    "EphemeralContainer": _CONTAINER,
    "ExactDeviceRequest": _ONE_DEVICE,
    "ExemptPriorityLevelConfiguration": {"lendablePercent": 0, "nominalConcurrencyShares": 0},
    "FlowSchemaSpec": {"matchingPrecedence": 1000},
    "HPAScalingRules": {"selectPolicy": "Max"},
    "HTTPGetAction": {"path": "/", "port": 0, "scheme": "HTTP"},
    "HorizontalPodAutoscalerBehavior": {
        "scaleDown": {"policies": [_DOUBLING]},
        "scaleUp": {
            "policies": [_DOUBLING | {"type": "Pods", "value": 4}, _DOUBLING],
            "stabilizationWindowSeconds": 0,
        },
    },
    "HorizontalPodAutoscalerSpec": {
        "metrics": [
            {
                "type": "Resource",
                "resource": {
                    "name": "cpu",
                    "target": {"type": "Utilization", "averageUtilization": 80},
                },
            }
        ],
        "minReplicas": 1,
        "targetCPUUtilizationPercentage": 80,
    },
    "HostPathVolumeSource": {"type": ""},
    "ImageVolumeSource": {"pullPolicy": lambda volume: _pull_policy(text_at(volume, "reference"))},
    "IngressClassParametersReference": {"scope": "Cluster"},
    "JobSpec": {
        "backoffLimit": 6,
        "completionMode": "NonIndexed",
        "completions": 1,
        "manualSelector": False,
        "parallelism": 1,
        "podReplacementPolicy": lambda job: (
            "Failed" if job.get("podFailurePolicy") else "TerminatingOrFailed"
        ),
        "selector": ASSIGNED,
        "suspend": False,
    },
    "LimitRangeItem": {
        "default": lambda item: item.get("max") if item.get("type") == "Container" else None,
        "defaultRequest": lambda item: (
            mapping_at(item, "min") | mapping_at(item, "max") | mapping_at(item, "default")
            if item.get("type") == "Container"
            else None
        ),
    },
    "LimitedPriorityLevelConfiguration": {"lendablePercent": 0, "nominalConcurrencyShares": 30},
    "MatchResources": _MATCHING,
    "MutatingWebhook": _WEBHOOK | {"reinvocationPolicy": "Never"},
    "NamedRuleWithOperations": {"scope": "*"},
    "NamespaceSpec": {"finalizers": ASSIGNED},
    "NetworkPolicyPort": {"protocol": "TCP"},
    "NetworkPolicySpec": {
        "policyTypes": lambda spec: ["Ingress", "Egress"] if spec.get("egress") else ["Ingress"],
    },
    "ObjectFieldSelector": {"apiVersion": "v1"},
    "PersistentVolumeClaim": {
        "apiVersion": "v1",
        "kind": "PersistentVolumeClaim",
        "status": ASSIGNED,
    },
    "PersistentVolumeClaimSpec": _VOLUME_MODE,
    "PersistentVolumeClaimStatus": {"phase": "Pending"},
    "PersistentVolumeSpec": _VOLUME_MODE | {"persistentVolumeReclaimPolicy": "Retain"},
    "PodFailurePolicyOnPodConditionsPattern": {"status": "True"},
    "PodSpec": {
        "dnsPolicy": "ClusterFirst",
        "enableServiceLinks": True,
        "restartPolicy": "Always",
        "schedulerName": "default-scheduler",
        "securityContext": {},
        "serviceAccount": lambda pod: pod.get("serviceAccountName"),
        "terminationGracePeriodSeconds": 30,
    },
    "PriorityClass": {"preemptionPolicy": "PreemptLowerPriority"},
    "Probe": {
        "failureThreshold": 3,
        "periodSeconds": 10,
        "successThreshold": 1,
        "timeoutSeconds": 1,
    },
    "ProjectedVolumeSource": _FILE_MODE,
    "QueuingConfiguration": {"handSize": 8, "queueLengthLimit": 50, "queues": 64},
    "ReplicaSetSpec": {"replicas": 1},
    "ReplicationControllerSpec": {
        "selector": lambda spec: value_at(spec, "template", "metadata", "labels")
    },
    "ResourceFieldSelector": {"divisor": "0"},
    "RoleRef": {"apiGroup": "rbac.authorization.k8s.io"},
    "RollingUpdateDaemonSet": {"maxSurge": 0, "maxUnavailable": 1},
    "RollingUpdateDeployment": {"maxSurge": "25%", "maxUnavailable": "25%"},
    "RollingUpdateStatefulSetStrategy": {"maxUnavailable": 1, "partition": 0},
    "RuleWithOperations": {"scope": "*"},
    "Secret": {"type": "Opaque"},
    "SecretVolumeSource": _FILE_MODE,
    "ServiceAccountTokenProjection": {"expirationSeconds": 3600},
    "ServicePort": {"nodePort": ASSIGNED, "targetPort": lambda port: port.get("port")},
    "ServiceReference": {"port": 443},
    "ServiceSpec": {
        "allocateLoadBalancerNodePorts": _when("type", ("LoadBalancer",), True),
        "clusterIP": ASSIGNED,
        "clusterIPs": ASSIGNED,
        "externalTrafficPolicy": "Cluster",
        "healthCheckNodePort": ASSIGNED,
        "internalTrafficPolicy": "Cluster",
        "ipFamilies": ASSIGNED,
        "ipFamilyPolicy": ASSIGNED,
        "sessionAffinity": "None",
        "sessionAffinityConfig": _when("sessionAffinity", ("ClientIP",), {}),
        "type": "ClusterIP",
    },
    "StatefulSetPersistentVolumeClaimRetentionPolicy": {
        "whenDeleted": "Retain",
        "whenScaled": "Retain",
    },
    "StatefulSetSpec": _WORKLOAD
    | {"persistentVolumeClaimRetentionPolicy": {}, "podManagementPolicy": "OrderedReady"},
    "StatefulSetUpdateStrategy": _ROLLING,
    "StorageClass": {"reclaimPolicy": "Delete", "volumeBindingMode": "Immediate"},
    "Subject": {"apiGroup": _when("kind", ("User", "Group"), "rbac.authorization.k8s.io")},
    "TCPSocketAction": {"port": 0},
    "ValidatingAdmissionPolicySpec": {"failurePolicy": "Fail"},
    "ValidatingWebhook": _WEBHOOK,
    "Volume": {"emptyDir": lambda volume: {} if volume.keys() <= {"name", "emptyDir"} else None},
}

# The server sets these as it converts or encodes an object. Argo CD runs only the defaulting.
SET_OUTSIDE_DEFAULTING = {
    ("PersistentVolumeClaim", "apiVersion"),
    ("PersistentVolumeClaim", "kind"),
    ("ResourceFieldSelector", "divisor"),
}

# Go omits the zero value of a field that is not a pointer. Most booleans and numbers are
# pointers and most strings are not, so each list has the exceptions: a field
# of any type, or Type.field.
_ZERO_IS_DROPPED = """
    chapAuthDiscovery chapAuthSession clusterScope count deprecated exclusiveMaximum
    exclusiveMinimum failureThreshold globalDefault handSize healthCheckNodePort hostIPC hostNetwork
    hostPID hostPort initialDelaySeconds insecureSkipTLSVerify matchingPrecedence minReadySeconds
    nodePort nullable number paused preserveUnknownFields publishNotReadyAddresses queueLengthLimit
    queues readOnly sslEnabled stdin stdinOnce successThreshold targetPort tty uniqueItems
    unschedulable x-kubernetes-embedded-resource x-kubernetes-int-or-string
    AWSElasticBlockStoreVolumeSource.partition GCEPersistentDiskVolumeSource.partition
    CustomResourceColumnDefinition.priority Probe.periodSeconds Probe.timeoutSeconds
"""
_ZERO_IS_KEPT = """
    AzureDiskVolumeSource.readOnly CSIVolumeSource.readOnly
    PersistentVolumeClaimSpec.storageClassName PersistentVolumeClaimSpec.volumeAttributesClassName
"""


def default(type_name: str, field: str, parent: Object) -> Any:
    found = _DEFAULTS.get(type_name, {}).get(field)
    return found(parent) if callable(found) else found


def drops_zero(type_name: str, field: str, field_type: str) -> bool:
    dropped, qualified = _ZERO_IS_DROPPED.split(), f"{type_name}.{field}"
    if field_type in ("string", "bytes") or field in dropped:
        return qualified not in _ZERO_IS_KEPT.split()
    return qualified in dropped
