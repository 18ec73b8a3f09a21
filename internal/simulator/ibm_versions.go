package simulator

import (
	"maps"
	"slices"

	"github.com/Masterminds/semver/v3"
)

// ibmVersions lists the versions that the world gives an end of service.
func (s *Simulator) ibmVersions(*call) reply {
	listed := map[string][]object{"kubernetes": {}, "openshift": {}}
	ends := s.world.IBM.EndOfService
	for _, minor := range slices.Sorted(maps.Keys(ends)) {
		version, err := semver.NewVersion(minor)
		if err != nil {
			continue
		}
		platform := "kubernetes"
		if version.Major() > 1 {
			platform = "openshift"
		}
		listed[platform] = append(listed[platform], object{"major": version.Major(), "minor": version.Minor(), "patch": 0, "end_of_service": ends[minor]})
	}
	return ok(listed)
}
