# What Rancher and the charts' makers document. The keys are those of model.AddonTraits.
# A source is a path in the named repository. Which CRD charts a chart needs, and
# which clusters it is for, is read from its annotations instead.

elemental-crd:
  removal: Helm deletes Elemental's CRDs, and with them every machine registration and inventory
  source: rancher/charts, charts/elemental-crd

fleet: &system
  manager: Rancher
  source: rancher/rancher, pkg/catalogv2/system

fleet-crd: *system

longhorn:
  steps: &longhorn {everyMinor: true, attended: true}
  oneWay: true
  followUp: upgrade the volumes' engines in Longhorn
  source: &longhornSource longhorn/website, content/docs/1.8.0/deploy/upgrade

longhorn-crd:
  steps: *longhorn
  oneWay: true
  removal: Helm deletes Longhorn's CRDs, and with them its record of every volume
  source: *longhornSource

rancher-provisioning-capi: *system

rancher-turtles: *system

rancher-webhook: *system
