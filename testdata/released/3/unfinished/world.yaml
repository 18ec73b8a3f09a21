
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
    - {name: shop, id: c0sim000000000000001, addons: [{"name":"vpc-block-csi-driver","version":"3.0.0","health":"normal","options":"apiVersion: v1\nkind: ConfigMap\ndata:\n  storageClass: gold-7c1f\n"},{"name":"istio","version":"1.10","health":"normal"}]}
    - {name: terminated-a, id: terminated-a, addons: [{"name":"vpc-block-csi-driver","version":"3.0.1","health":"normal","options":"apiVersion: v1\nkind: ConfigMap\ndata:\n  storageClass: gold-7c1f\n"}]}
    - {name: approval-a, id: approval-a, addons: [{"name":"vpc-block-csi-driver","version":"3.0.1","health":"normal","options":"apiVersion: v1\nkind: ConfigMap\ndata:\n  storageClass: gold-7c1f\n"},{"name":"istio","version":"1.11","health":"normal"}]}
    - {name: approval-b, id: approval-b, addons: [{"name":"vpc-block-csi-driver","version":"3.0.0","health":"normal","options":"apiVersion: v1\nkind: ConfigMap\ndata:\n  storageClass: gold-7c1f\n"},{"name":"istio","version":"1.10","health":"normal"}]}
    - {name: disabled-a, id: disabled-a, addons: null}
    - {name: enabled-a, id: enabled-a, addons: [{"name":"vpc-block-csi-driver","version":"3.0.1","health":"normal","options":"apiVersion: v1\nkind: ConfigMap\ndata:\n  storageClass: gold-7c1f\n"}]}
    - {name: stuck-a, id: stuck-a, addons: null}
    - {name: abandoned-a, id: abandoned-a, addons: null}
    - {name: soak-a, id: soak-a, addons: [{"name":"vpc-block-csi-driver","version":"3.0.1","health":"normal","options":"apiVersion: v1\nkind: ConfigMap\ndata:\n  storageClass: gold-7c1f\n"},{"name":"istio","version":"1.11","health":"normal"}]}
    - {name: soak-b, id: soak-b, addons: [{"name":"vpc-block-csi-driver","version":"3.0.0","health":"normal","options":"apiVersion: v1\nkind: ConfigMap\ndata:\n  storageClass: gold-7c1f\n"},{"name":"istio","version":"1.10","health":"normal"}]}
