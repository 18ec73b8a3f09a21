# Named accounts. Point REFIT_ACCOUNTS at a copy of this file; docs/accounts.md
# explains each key. It says where secrets are, and holds none.
version: 1
accounts:
  # The account that IBMCLOUD_API_KEY makes, held to half of IBM's rate limit.
  - name: default
    provider: ibm
    rate: 10

  # An API key that assumes a trusted profile in another IBM account.
  - name: payments
    provider: ibm
    secretEnv: PAYMENTS_API_KEY
    profileId: Profile-00000000-0000-4000-8000-000000000000
    grace: 5m

  - name: london
    provider: civo
    secretEnv: CIVO_LONDON_TOKEN
    region: LON1

  - name: datacenter
    provider: rancher
    url: https://rancher.example.com
    secretEnv: RANCHER_DATACENTER_TOKEN
    # secretFile: secrets/rancher-token
    # caFile: rancher-ca.pem
    rate: unlimited

# Where checks send their queries.
prometheus:
  - name: thanos
    url: https://thanos.example.com
    # secretEnv: THANOS_TOKEN
