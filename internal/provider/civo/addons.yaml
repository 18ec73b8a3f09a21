# Applications that Civo renamed, beyond letter case, or dropped. The keys are those of
# model.AddonTraits. Each source is in the repository civo/kubernetes-marketplace.

argocd: {formerly: [argo-cd, argo], source: history of its manifest.yaml}
bitwarden-passwordless-dev: {formerly: [bitwarden-passwordless.dev], source: history of its manifest.yaml}
bitwarden-unified: {formerly: [bitwarden], source: history of its manifest.yaml}
bitwardenrs: {retired: true, source: history of its manifest.yaml}
blackbox-exporter: {formerly: [Prometheus-Blackbox-Exporter], source: history of its manifest.yaml}
code-server: {formerly: [codeserver], source: history of its manifest.yaml}
cyclops: {formerly: [cyclops-ui], source: history of its manifest.yaml}
falco: {formerly: [falco-security], source: history of its manifest.yaml}
gatekeeper: {formerly: [opa-gatekeeper], source: history of its manifest.yaml}
jaeger: {formerly: [Jaeger-Operator], source: history of its manifest.yaml}
kubeless: {retired: true, source: history of its manifest.yaml}
kubernetes-external-secrets: {formerly: [external-secrets], source: history of its manifest.yaml}
loki: {formerly: [loki-stack], source: history of its manifest.yaml}
maesh: {formerly: [Mesh], source: history of its manifest.yaml}
nodered: {formerly: [Node-RED], source: history of its manifest.yaml}
okteto-enterprise: {retired: true, source: history of its manifest.yaml}
otomi: {retired: true, source: history of its manifest.yaml}
prometheus-operator: {formerly: [kube-prometheus-stack], source: history of its manifest.yaml}
siglens-oss: {formerly: [SigLens], source: history of its manifest.yaml}
traefik2-loadbalancer: {formerly: [Traefik-v2-loadbalancer], source: history of its manifest.yaml}
traefik2-nodeport: {formerly: [Traefik-v2-nodeport, Traefik-v2], source: history of its manifest.yaml}
twingate: {formerly: [twingate-connector], source: history of its manifest.yaml}
unifi-controller: {formerly: [unifi-network-controller], source: history of its manifest.yaml}
vault: {formerly: [hashicorp-vault], source: history of its manifest.yaml}
