# What the suite puts into a cluster. No controller runs, so each status is written out.
- {apiVersion: v1, kind: Namespace, metadata: {name: shop}}
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: ready, namespace: shop, generation: 1, labels: {tier: web}}
  spec: &pods
    selector: {matchLabels: {app: a}}
    template: {metadata: {labels: {app: a}}, spec: &containers {containers: [{name: a, image: a}]}}
    replicas: 2
  status: &ready
    {observedGeneration: 1, replicas: 2, updatedReplicas: 2, readyReplicas: 2, availableReplicas: 2, conditions: [
      {type: Available, status: "True"}, {type: Progressing, status: "True", reason: NewReplicaSetAvailable}]}
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: down, namespace: shop, generation: 1}
  spec: {<<: *pods}
  status: {observedGeneration: 1, replicas: 2, updatedReplicas: 2}
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: stale, namespace: shop, generation: 2}
  spec: {<<: *pods}
  status: {<<: *ready}
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: unseen, namespace: shop, generation: 1}
  spec: {<<: *pods}
  status: {}
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: idle, namespace: shop, generation: 1}
  spec: {<<: *pods, replicas: 0}
  status: {<<: *ready, replicas: 0, updatedReplicas: 0, readyReplicas: 0, availableReplicas: 0}
- apiVersion: apps/v1
  kind: StatefulSet
  metadata: {name: on-delete, namespace: shop, generation: 1}
  spec: {<<: *pods, updateStrategy: {type: OnDelete}}
  status: {observedGeneration: 1, replicas: 2}
- apiVersion: apps/v1
  kind: DaemonSet
  metadata: {name: ready, namespace: shop, generation: 1}
  spec: {<<: *pods}
  status: {observedGeneration: 1, numberMisscheduled: 0, desiredNumberScheduled: 2, currentNumberScheduled: 2, numberReady: 2, numberAvailable: 2, updatedNumberScheduled: 2}
- apiVersion: apps/v1
  kind: DaemonSet
  metadata: {name: idle, namespace: shop, generation: 1}
  spec: {<<: *pods}
  status: {observedGeneration: 1, numberMisscheduled: 0, desiredNumberScheduled: 0, currentNumberScheduled: 0, numberReady: 0, numberAvailable: 0, updatedNumberScheduled: 0}
- apiVersion: apps/v1
  kind: DaemonSet
  metadata: {name: on-delete, namespace: shop, generation: 1}
  spec: {<<: *pods, updateStrategy: {type: OnDelete}}
  status: {observedGeneration: 1, numberMisscheduled: 0, desiredNumberScheduled: 2, currentNumberScheduled: 2, numberReady: 2, numberAvailable: 2, updatedNumberScheduled: 1}
- apiVersion: batch/v1
  kind: Job
  metadata: {name: running, namespace: shop}
  spec: &job {template: {spec: {<<: *containers, restartPolicy: Never}}}
  status: {active: 1, startTime: &then "2026-01-01T00:00:00Z"}
- apiVersion: batch/v1
  kind: Job
  metadata: {name: done, namespace: shop}
  spec: *job
  status: {succeeded: 1, startTime: *then, completionTime: *then, conditions: [{type: SuccessCriteriaMet, status: "True"}, {type: Complete, status: "True"}]}
- {apiVersion: v1, kind: Pod, metadata: {name: failed, namespace: shop}, spec: *containers, status: {phase: Failed}}
- apiVersion: v1
  kind: Pod
  metadata: {name: crashing, namespace: shop}
  spec: *containers
  status: {phase: Running, containerStatuses: [{name: a, ready: false, state: {waiting: {reason: CrashLoopBackOff}}}]}
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata: {name: data, namespace: shop, labels: {app: db}}
  spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
  status: {phase: Bound}
- {apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: shop}, data: {password: hush-hush}}
- {apiVersion: v1, kind: Secret, metadata: {name: key, namespace: shop}, data: {key: aHVzaC1odXNo}}
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata: {name: widgets.a.example.com}
  spec:
    {group: a.example.com, scope: Namespaced, names: {kind: Widget, plural: widgets}, versions:
      &versions [{name: v1, served: true, storage: true, subresources: {status: {}}, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata: {name: twins.a.example.com}
  spec:
    {group: a.example.com, scope: Namespaced, names: {kind: Twin, plural: twins}, versions:
      *versions}
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata: {name: twins.b.example.com}
  spec:
    {group: b.example.com, scope: Namespaced, names: {kind: Twin, plural: twins}, versions:
      *versions}
- {apiVersion: a.example.com/v1, kind: Widget, metadata: {name: ready, namespace: shop, generation: 1}, spec: {}, status: {conditions: [{type: Ready, status: "True"}]}}
- {apiVersion: a.example.com/v1, kind: Widget, metadata: {name: down, namespace: shop, generation: 1}, spec: {}, status: {conditions: [{type: Ready, status: "False", message: "no\e[31m disk"}]}}
- {apiVersion: a.example.com/v1, kind: Widget, metadata: {name: silent, namespace: shop, generation: 1}, spec: {}, status: {conditions: [{type: Available, status: "False"}]}}
- {apiVersion: a.example.com/v1, kind: Widget, metadata: {name: stale, namespace: shop, generation: 2}, spec: {}, status: {conditions: [{type: Ready, status: "True", observedGeneration: 1}]}}
- {apiVersion: a.example.com/v1, kind: Twin, metadata: {name: one, namespace: shop, generation: 1}, spec: {}, status: {}}
- {apiVersion: b.example.com/v1, kind: Twin, metadata: {name: one, namespace: shop, generation: 1}, spec: {}, status: {conditions: [{type: Ready, status: "True"}]}}
- apiVersion: v1
  kind: Node
  metadata: {name: edge-1, labels: {kubernetes.civo.com/civo-node-pool: edge, tier: edge}}
  spec: {taints: [{key: dedicated, value: edge, effect: NoSchedule}, {key: node.kubernetes.io/not-ready, effect: NoExecute}]}
- apiVersion: v1
  kind: Node
  metadata: {name: edge-2, labels: {kubernetes.civo.com/civo-node-pool: edge, tier: edge, old: x}}
  spec: {taints: [{key: dedicated, value: edge, effect: NoSchedule}, {key: old, effect: NoSchedule}]}
- apiVersion: v1
  kind: Node
  metadata: {name: other-1, labels: {kubernetes.civo.com/civo-node-pool: other}}
  spec: {taints: []}
