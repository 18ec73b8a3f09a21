version: 1
name: weekly
targets: [{provider: ibm, select: {names: [edge]}, addons: {istio: "1.11", debug-tool: present}, pools: {edge: {labels: {tier: web}}}}]
schedule: {cron: "0 22 * * sat", timezone: Europe/Berlin}