package terraform

import (
	"strconv"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
)

// resource is one instance of a resource.
type resource struct {
	address
	attributes attributes
}

// address is parsed and written again, so that a key from a state stays text.
type address struct {
	typeName string
	// block has no keys at all, which is how a removed block names a resource.
	block hcl.Traversal
	// instances has its modules' keys, and so names every instance in one module.
	instances string
	key       string
}

func newAddress(module, typeName, name string, index any) (address, bool) {
	source := typeName + "." + name
	if module != "" {
		source = module + "." + source
	}
	steps, diagnostics := hclsyntax.ParseTraversalAbs([]byte(source), "", hcl.InitialPos)
	if diagnostics.HasErrors() || !hclsyntax.ValidIdentifier(name) {
		return address{}, false
	}
	a := address{typeName: typeName, instances: writeTraversal(steps)}
	for _, step := range steps {
		if _, keyed := step.(hcl.TraverseIndex); !keyed {
			a.block = append(a.block, step)
		}
	}
	switch index := index.(type) {
	case string:
		a.key = "[" + strconv.Quote(index) + "]"
	case float64:
		a.key = "[" + strconv.FormatFloat(index, 'f', -1, 64) + "]"
	}
	return a, true
}

func (a address) String() string { return a.instances + a.key }

func writeTraversal(steps hcl.Traversal) string {
	return string(hclwrite.TokensForTraversal(steps).Bytes())
}
