# yaml-language-server: $schema=../fleet/schema.json
# Every hour, see whether the shop clusters are still as this file says. Nothing is changed.
#   starter schedule set -f examples/drift.yaml
version: 1
name: drift
targets:
  - provider: ibm
    select: {names: ["shop*"]}
    addons:
      istio: "1.27"
    pools:
      edge:
        labels: {tier: edge}
schedule: {cron: "@hourly", mode: check}
