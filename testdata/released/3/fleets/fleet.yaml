# yaml-language-server: $schema=../fleet/schema.json
# The web team's clusters on three clouds. `make demo` rolls this out on the simulator.
version: 1
name: platform
targets:
  - provider: ibm
    select: {names: ["shop*"]}
    addons:
      istio: "1.27"                   # updated in place
      vpc-block-csi-driver: latest    # likewise
      ibm-storage-operator: present   # the new file driver needs it, so it goes first
      vpc-file-csi-driver: {version: "2.0", reinstall: allow}   # disabled, then enabled
    pools:
      edge:
        labels: {tier: edge}
  - provider: civo
    select: {tags: ["team:web"]}
    addons:
      cert-manager: present
  - provider: rancher
    select: {tags: ["team:web"]}
    addons:
      rancher-logging: 105.1.0+up4.10.0
rollout:
  concurrency: 5
  waves:
    - {name: canary, select: {tags: ["env:dev"]}, soak: 5s}
    - {name: staging, select: {tags: ["env:staging"]}}
    - {name: prod}
