# What IBM documents about its add-ons. The keys are those of model.AddonTraits.
# A source names topics of IBM's documentation for Kubernetes Service or OpenShift.
# A reinstall or removal without a text of its own gets IBM's general warning.

acm:
  runsOn: [vpc-gen2]
  requires: a trusted profile and three RHCOS workers
  requiredSettings: [billingPlan, isLicenseAccepted]
  removal: its data and resources may be deleted; IBM says to delete the acmhub resource first
  source: acm-addon

alb-oauth-proxy:
  runsOn: [vpc-gen2, classic]
  safeToReinstall: true
  disruption: running proxies stay up, so traffic is not interrupted
  removal: running proxies stay up, but are no longer managed
  source: comm-ingress-annotations, managed-addons

cluster-autoscaler:
  milestones:
    - version: 1.2.4
      followUp: take maxEmptyBulkDelete out of iks-ca-configmap
  safeToReinstall: true
  disruption: scaling in progress fails, and resumes when it is back
  removal: pools stop scaling; IBM says to turn their scaling off in iks-ca-configmap first
  configMap: iks-ca-configmap
  source: cluster-scaling-install-addon, the add-on's change log

debug-tool:
  retired: true
  safeToReinstall: true
  disruption: the tool is unavailable until it is back
  removal: the tool is deleted; it holds no user data
  source: add-on-versions

headlamp:
  runsOn: [vpc-gen2, classic]
  disruption: its pods, ingress and OIDC client are deleted
  removal: its pods, ingress and OIDC client are deleted
  source: addon-headlamp, managed-addons

hpcs-router:
  retired: true
  source: add-on-versions

ibm-object-csi-driver:
  runsOn: [vpc-gen2, classic]
  requires: RHCOS or Ubuntu workers
  disruption: the driver is missing until it is back; volume claims, secrets and workloads stay
  removal: the driver is deleted; volume claims, secrets and workloads stay
  source: storage-cos-install-addon, managed-addons

ibm-storage-operator:
  runsOn: [vpc-gen2]
  disruption: &underFileDriver IBM refuses the disable while any version of vpc-file-csi-driver is enabled; otherwise data and resources may be deleted
  removal: *underFileDriver
  source: storage-operator

image-key-synchronizer:
  source: images

istio:
  runsOn: [vpc-gen2, classic]
  steps: {everyMinor: true, attended: true}
  milestones:
    - version: "1.24"
      migration: >-
        IBM's manual migration (disable the add-on, wait 10 minutes, delete the old operator,
        mark its resources as Helm's, enable 1.24)
  disruption: the mesh goes down, and your resources in istio-system are deleted
  removal: the mesh and your resources in istio-system are deleted
  followUp: restart the meshed workloads and custom gateways for their new sidecars
  configMap: managed-istio-custom
  source: cs_istio_update, managed-addons

istio-extras:
  retired: true
  needs: [istio]
  source: add-on-versions

istio-sample-bookinfo:
  retired: true
  needs: [istio, istio-extras]
  source: add-on-versions

knative:
  retired: true
  needs: [istio]
  source: serverless-apps-knative

kube-terminal:
  retired: true
  source: add-on-versions

openshift-ai:
  requires: two RHCOS workers with 8 vCPUs and 32 GB
  oneWay: true
  disruption: each operator whose delete policy is Delete is deleted
  removal: each operator whose delete policy is Delete is deleted
  followUp: approve the install plan, if oaiInstallPlanApproval is Manual
  source: ai-addon-manage, ai-addon-install

openshift-data-foundation:
  requires: vpc-block-csi-driver on a VPC cluster
  steps: {everyMinor: true, attended: true}
  oneWay: true
  disruption: the storage operator goes away, so no new workload can use its storage until it is back
  removal: the storage operator is deleted, so no new workload can use its storage; volume data stays
  preparation: update the master, then each storage worker in turn (scale its Ceph pods down, drain it, replace it)
  followUp: "upgrade the storage cluster itself, with ocsUpgrade: true on the OcsCluster resource"
  fixedSettings: [addSingleReplicaPool, clusterEncryption, disableNoobaaLB, encryptionInTransit, ignoreNoobaa, taintNodes]
  source: openshift-storage-update-vpc, openshift_storage_parameters

static-route:
  disruption: routes and StaticRoute resources may be lost, cutting the traffic that uses them
  removal: routes and StaticRoute resources may be lost, cutting the traffic that uses them
  source: static-routes

vpc-block-csi-driver:
  runsOn: [vpc-gen2]
  safeToReinstall: true
  disruption: volumes cannot be created or attached until it is back; their data stays
  removal: block volumes can no longer be created or attached; their data stays
  followUp: check that the default storage class is still the one that you want
  configMap: addon-vpc-block-csi-driver-configmap
  source: storage-block-vpc

vpc-file-csi-driver:
  runsOn: [vpc-gen2]
  milestones:
    - version: "2.0"
      needs: [ibm-storage-operator]
      followUp: move to the new storage classes, as the old ones can no longer create or expand shares
  disruption: the encryption-in-transit packages leave the workers, which puts encrypted mounts at risk
  removal: file shares can no longer be mounted, and the encryption-in-transit packages leave the workers
  configMap: addon-vpc-file-csi-driver-configmap
  source: storage-file-vpc-install, storage-file-vpc-managing
