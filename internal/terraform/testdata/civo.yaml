version: 1
name: imported
targets:
  - provider: civo
    select: {names: [shop]}
    addons:
      cert-manager: present
      linkerd: {version: present, plan: "Linkerd & Jaeger"}
      mariadb: {version: present, plan: "5GB"}
    pools:
      gpu:
        taints: ["nvidia.com/gpu=present:NoSchedule"]
      web:
        labels: {tier: web}
