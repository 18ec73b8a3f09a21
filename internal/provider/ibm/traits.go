package ibm

import "github.com/refit/refit/internal/model"

func (*client) Traits() model.Traits {
	return model.Traits{
		Updates:    model.ListedUpdates,
		Settings:   model.SettingsOnEnable,
		Reinstalls: true,
		Addons:     knownAddons,
		OtherAddons: model.AddonTraits{
			Disruption: undocumented,
			Removal:    undocumented,
		},
		Pools: poolTraits,
	}
}

var poolTraits = model.PoolTraits{
	OwnPrefixes:     []string{"ibm-cloud.kubernetes.io/", "kubernetes.io/", "k8s.io/"},
	Borrowed:        []string{"node-local-dns-enabled"},
	OneEffectPerKey: true,
}

// undocumented is the warning that IBM gives for any add-on.
const undocumented = "its data and resources may be deleted"

var knownAddons = map[string]model.AddonTraits{
	"vpc-block-csi-driver": {
		SafeToReinstall: true,
		Disruption:      "volumes cannot be created or attached until it is back; their data stays",
		Removal:         "block volumes can no longer be created or attached; their data stays",
	},
	"cluster-autoscaler": {
		SafeToReinstall: true,
		Disruption:      "scaling in progress fails, and resumes when it is back",
		Removal:         "pools stop scaling; IBM says to turn their scaling off in iks-ca-configmap first",
	},
	"alb-oauth-proxy": {
		SafeToReinstall: true,
		Disruption:      "running proxies stay up, so traffic is not interrupted",
		Removal:         "running proxies stay up, but are no longer managed",
	},
	"debug-tool": {
		SafeToReinstall: true,
		Disruption:      "the tool is unavailable until it is back",
		Removal:         "the tool is deleted; it holds no user data",
	},
	"istio": {
		Disruption: "the mesh goes down, and your resources in istio-system are deleted",
		Removal:    "the mesh and your resources in istio-system are deleted",
		FollowUp:   "restart the workloads in the mesh, so that they get the new sidecars",
	},
	"istio-extras":          {Disruption: undocumented, Removal: undocumented, Needs: []string{"istio"}},
	"istio-sample-bookinfo": {Disruption: undocumented, Removal: undocumented, Needs: []string{"istio", "istio-extras"}},
	"knative":               {Disruption: undocumented, Removal: undocumented, Needs: []string{"istio"}},
	"openshift-data-foundation": {
		Disruption: "the storage operator goes away, so no new workload can use its storage until it is back",
		Removal:    "the storage operator is deleted, so no new workload can use its storage; volume data stays",
		FollowUp:   "set ocsUpgrade: true on the OcsCluster resource, to upgrade the storage cluster itself",
	},
	"vpc-file-csi-driver": {
		Disruption: "the encryption-in-transit packages leave the workers, which puts encrypted mounts at risk",
		Removal:    "file shares can no longer be mounted, and the encryption-in-transit packages leave the workers",
	},
	"static-route": {
		Disruption: "routes and StaticRoute resources may be lost, cutting the traffic that uses them",
		Removal:    "routes and StaticRoute resources may be lost, cutting the traffic that uses them",
	},
}
