package provider

import (
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/refit/refit/internal/model"
)

// MustReadTable reads a provider's embedded table of add-ons: a YAML mapping
// from names to rows. It panics on an unknown key or a row without a source.
func MustReadTable(table string) map[string]model.AddonTraits {
	var rows map[string]model.AddonTraits
	decoder := yaml.NewDecoder(strings.NewReader(table))
	decoder.KnownFields(true)
	if err := decoder.Decode(&rows); err != nil {
		panic(fmt.Sprintf("the table of add-ons: %v", err))
	}
	for name, row := range rows {
		if row.Source == "" {
			panic("the table of add-ons gives no source for " + name)
		}
	}
	return rows
}
