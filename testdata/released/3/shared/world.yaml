
timings: {upgrade: 2s, removal: 2s, staleHealth: 700ms}
ibm:
  noRateLimit: true
  catalog:
    - {name: vpc-block-csi-driver, version: 3.0.0}
    - {name: vpc-block-csi-driver, version: 3.0.1}
    - {name: vpc-block-csi-driver, version: "4.0"}
    - {name: istio, version: "1.10"}
    - {name: istio, version: "1.11", from: ["1.10"]}
    - {name: istio, version: "1.12", from: ["1.11"], default: true}
    - {name: static-route, version: 1.0.0}
    - {name: debug-tool, version: 2.0.0}
    - {name: alb-oauth-proxy, version: 2.0.0}
  clusters:
    - {name: mesh, id: mesh-1, addons: [{name: istio, version: "1.11"}]}
    - {name: edge, id: edge-1, pools: [{name: edge, labels: {tier: edge}, taints: ["dedicated=edge:NoSchedule"]}]}
