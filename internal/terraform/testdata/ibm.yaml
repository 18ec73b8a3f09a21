version: 1
name: imported
targets:
  - provider: ibm
    select: {names: [legacy]}
    addons:
      openshift-data-foundation: "4.16.0"
    pools:
      batch-0:
        labels: {spot: "true"}
        taints: ["batch:PreferNoSchedule"]
      default:
        labels: {team: billing}
  - provider: ibm
    select: {names: [shop-eu, shop-us]}
    addons:
      istio: "1.10"
      vpc-block-csi-driver: "5.2"
    pools:
      edge:
        labels: {ibm-cloud.kubernetes.io/node-local-dns-enabled: "true", tier: edge}
        taints: ["dedicated=edge:NoSchedule"]
