# The world that the simulator serves when it is given no other.
seed: 1
timings: {latency: 20ms, upgrade: 1s, upgradeMax: 2s, removal: 2s, staleHealth: 500ms, poolLag: 500ms}

ibm:
  catalog:
    - {name: istio, version: "1.26", kubeRange: &iksOnly ">=1.29.0"}
    - {name: istio, version: "1.27", kubeRange: *iksOnly, from: ["1.26"]}
    - {name: istio, version: "1.28", kubeRange: *iksOnly, from: ["1.27"], default: true}
    - {name: vpc-block-csi-driver, version: "5.1"}
    - {name: vpc-block-csi-driver, version: "5.2", from: ["5.1"], default: true}
    - {name: vpc-file-csi-driver, version: "1.2"}
    - {name: vpc-file-csi-driver, version: "2.0", needs: [ibm-storage-operator], default: true}
    - {name: ibm-storage-operator, version: "1.0", listedAs: 1.0.0}
    - {name: openshift-data-foundation, version: 4.15.0, ocpRange: ">=4.15.0 <4.17.0"}
    - {name: openshift-data-foundation, version: 4.16.0, ocpRange: ">=4.16.0 <4.18.0", from: [4.15.0]}
    - {name: static-route, version: 1.0.0}
  clusters:
    - name: shop-dev
      tags: ["env:dev", "team:web"]
      addons: &addons
        - {name: istio, version: "1.26"}
        - {name: vpc-block-csi-driver, version: "5.1"}
        - {name: vpc-file-csi-driver, version: "1.2"}
      pools: &pools
        - {name: default, size: 3}
        - {name: edge, labels: {tier: frontend}}
      workloads: &workloads   # Istio 1.28 breaks the gateway, and the cloud does not notice
        - {name: istio-ingressgateway, namespace: istio-system, addon: istio, brokenBy: ["1.28"]}
      metrics: &metrics
        - {name: http_errors_total, value: 0.02, workload: istio-ingressgateway, broken: 14}
    - {name: shop-staging, tags: ["env:staging", "team:web"], addons: *addons, pools: *pools, workloads: *workloads, metrics: *metrics}
    - {name: shop, tags: ["env:prod", "team:web"], addons: *addons, pools: *pools, workloads: *workloads, metrics: *metrics}
    - {name: shop-us, region: us-south, tags: ["env:prod", "team:web"], addons: *addons, pools: *pools, workloads: *workloads, metrics: *metrics}
    - {name: payments-dev, tags: ["env:dev", "team:payments"], addons: *addons, pools: *pools, workloads: *workloads, metrics: *metrics}
    - name: payments
      openShift: true
      tags: ["env:prod", "team:payments"]
      addons: [{name: vpc-block-csi-driver, version: "5.1"}, {name: openshift-data-foundation, version: 4.15.0}]
      pools: *pools

civo:
  catalog:
    - {name: metrics-server, version: (default), default: true}
    - {name: cert-manager, version: v1.16.2}
    - {name: mariadb, version: 11.6.2, plans: [5GB, 10GB, 20GB]}
  clusters:
    - name: blog-dev
      region: FRA1
      tags: ["env:dev", "team:web"]
      addons: [{name: metrics-server, version: (default)}]
      pools: *pools
    - name: blog
      tags: ["env:prod", "team:web"]
      addons: [{name: metrics-server, version: (default)}, {name: mariadb, version: 11.6.2, plan: 5GB}]
      pools: *pools

rancher:
  additionsReachNodes: true
  catalog:
    - {name: rancher-logging, version: 104.1.0+up4.8.0, namespace: cattle-logging-system, crd: rancher-logging-crd}
    - {name: rancher-logging, version: 105.1.0+up4.10.0, namespace: cattle-logging-system, crd: rancher-logging-crd}
  clusters:
    - name: factory-staging
      tags: ["env:staging", "team:web"]
      addons: &apps
        - {name: rancher-logging-crd, version: 104.1.0+up4.8.0}
        - {name: rancher-logging, version: 104.1.0+up4.8.0, values: {fluentd: {replicas: 2}}}
      pools: *pools
    - {name: factory, tags: ["env:prod", "team:web"], addons: *apps, pools: *pools}
