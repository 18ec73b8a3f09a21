version: 1
name: imported
targets:
  - provider: rancher
    select: {names: [c-zx987]}
    addons:
      rancher-logging:
        version: "105.1.0+up4.10.0"
        repo: rancher-charts
        namespace: cattle-logging-system
        release: rancher-logging
  - provider: rancher
    select: {names: [shop-eu]}
    addons:
      rancher-logging:
        version: "105.1.0+up4.10.0"
        repo: rancher-charts
        namespace: cattle-logging-system
        release: rancher-logging
      redis: {version: "20.1.0", repo: internal, namespace: shop, release: cache}
    pools:
      web:
        labels: {tier: web}
        taints: ["dedicated=web:NoSchedule"]
