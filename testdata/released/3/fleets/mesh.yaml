# yaml-language-server: $schema=../fleet/schema.json
# An upgrade that has to prove itself inside each cluster. On the simulator, Istio 1.28
# breaks the gateway while the cloud calls it normal, so the rollout stops at its canary,
# puts that back, and bans the version.
#   starter check -f examples/mesh.yaml
version: 1
name: mesh
targets:
  - provider: ibm
    select: {names: ["shop*"]}
    addons:
      # Istio goes back only by a reinstall, which takes the mesh down and deletes your resources
      # in istio-system. Allow that only where something else puts them back.
      istio: {version: "1.28", reinstall: allow}
    checks:
      - name: gateway
        kubernetes: {kind: Deployment, namespace: istio-system, names: [istio-ingressgateway]}
        interval: 1s    # the simulator is quick; the defaults are 15s and 10m
        timeout: 4s
      - name: errors
        prometheus:
          source: thanos    # from the accounts file
          query: sum(rate(http_errors_total{cluster="${cluster.name}"}[2m]))
          max: 0.5
        interval: 1s    # a real metric lags, and needs a delay too
        timeout: 4s
rollout:
  onFailure: rollback
  waves:
    - {name: canary, select: {tags: ["env:dev"]}}
    - {name: rest}
