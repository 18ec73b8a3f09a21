package simulator

import (
	_ "embed"
	"strings"
)

//go:embed demo.yaml
var demoYAML string

// Demo returns a small world with clusters on all three clouds.
func Demo() World {
	world, err := ReadWorld(strings.NewReader(demoYAML))
	if err != nil {
		panic(err)
	}
	return world
}
