# One partition keeps task priorities exact, and carries far more than any cloud's rate limit.
matching.numTaskqueueReadPartitions:
  - value: 1
matching.numTaskqueueWritePartitions:
  - value: 1

# Operators and every worker's gauges list runs.
frontend.namespaceRPS.visibility:
  - value: 100

# A rollout keeps its progress in its memo.
limit.memoSize.warn:
  - value: 131072

frontend.enableServerVersionCheck:
  - value: false
