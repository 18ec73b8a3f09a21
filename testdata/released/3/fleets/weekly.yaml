# yaml-language-server: $schema=../fleet/schema.json
# Every Saturday night, move each installed add-on as far as a safe route goes.
# A step after which a person has to act, as for Istio, is held back and reported.
#   starter schedule set -f examples/weekly.yaml
version: 1
name: weekly
targets:
  - provider: ibm
    select: {names: ["*"]}
    addons:
      "*": latest
rollout:
  concurrency: 10%
  waves:
    - {name: canary, count: 1, select: {tags: ["env:dev"]}, soak: 30m}
    - {name: staging, select: {tags: ["env:staging"]}, soak: 30m}
    - {name: prod}
  windows:
    - {days: [sat], from: "22:00", to: "05:00", timezone: Europe/Berlin}
schedule: {cron: "0 22 * * sat", timezone: Europe/Berlin}
