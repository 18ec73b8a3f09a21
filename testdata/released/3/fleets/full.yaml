version: 1
name: platform
targets:
  - provider: ibm
    account: default
    select: {names: ["shop-*"], regions: [eu-de], tags: ["team:web"], exclude: [shop-old]}
    addons:
      vpc-block-csi-driver: "5.2"
      istio: latest
      static-route: present
      debug-tool: absent
      istio-extras: {version: "1.23", after: [istio], ifInstalled: true}
      vpc-file-csi-driver: {version: "2.0", reinstall: allow, timeout: 45m}
      openshift-data-foundation: {version: "4.16.0", settings: {osdSize: 512Gi}}
    pools:
      edge:
        labels: {tier: edge}
        taints: ["dedicated=edge:NoSchedule"]
        keep: ["team.example.com/*"]
  - provider: civo
    select: {names: [shop]}
    addons: {cert-manager: present, mariadb: {plan: 5GB}}
  - provider: rancher
    select: {tags: ["team:web"]}
    addons:
      rancher-logging: {version: 105.1.0+up4.10.0, repo: rancher-charts, settings: {debug: true}}
rollout:
  concurrency: 20
  maxFailures: 0
  waves:
    - {name: canary, count: 1, select: {tags: ["env:dev"]}, soak: 10m}
    - {name: staging, select: {tags: ["env:staging"]}}
    - {name: prod, approval: true, concurrency: 10%}
  windows: [{days: [sat, sun], from: "22:00", to: "05:00", timezone: Europe/Berlin}]
  freezes: [{from: 2026-12-20, to: 2027-01-04, timezone: Europe/Berlin}]
schedule: {cron: "0 22 * * sat", timezone: Europe/Berlin}
