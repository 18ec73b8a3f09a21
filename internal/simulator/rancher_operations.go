package simulator

import (
	"cmp"
	"fmt"
	"strings"
	"time"
)

// helmOperation is one run of Helm, whose outcome is known from the start.
type helmOperation struct {
	name          string
	action        string
	app           Addon // the last chart
	created, ends time.Time
	failure       string
}

func (s *Simulator) startOperation(cl *cluster, op helmOperation) *helmOperation {
	op.name = fmt.Sprintf("helm-operation-%05d", s.nextSerial())
	cl.operations = append(cl.operations, &op)
	return &op
}

// rancherApp fills in where an app of a World lives, and plants a secret in its values.
func (s *Simulator) rancherApp(spec Addon) Addon {
	chart, _ := s.clouds[CloudRancher].release("", spec.Name, "")
	spec.Repo = cmp.Or(spec.Repo, chart.Repo, "none")
	spec.Namespace = cmp.Or(spec.Namespace, chart.Namespace, "default")
	spec.Release = cmp.Or(spec.Release, spec.Name)
	values, _ := plain(spec.Values).(object)
	if values == nil {
		values = object{}
	}
	if _, given := values[PlantedKey]; !given {
		values[PlantedKey] = plantedHelmValue
	}
	spec.Values = values
	return spec
}

func rancherSecretKey(token string) string { return token[strings.Index(token, ":")+1:] }
