package fleet_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refit/refit/internal/text/yamldoc"
)

func TestTheSchemaAgreesWithRead(t *testing.T) {
	schema, err := jsonschema.NewCompiler().Compile("schema.json")
	require.NoError(t, err)
	check := func(text string) error {
		doc, err := yamldoc.Read("f.yaml", strings.NewReader(text))
		require.NoError(t, err)
		instance, err := jsonschema.UnmarshalJSON(bytes.NewReader(doc.Root().JSON()))
		require.NoError(t, err)
		return schema.Validate(instance)
	}

	good := append(slices.Clone(goodFiles), fullFile(t))
	for _, c := range sameFiles {
		good = append(good, c.typed, c.clean)
	}
	for _, text := range good {
		assert.NoError(t, check(text), text)
	}
	for _, c := range badShapes {
		assert.Error(t, check(c.text), c.text)
	}
}
