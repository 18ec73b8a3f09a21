package terraform

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/refit/refit/internal/text"
)

// block is a resource block of the configuration, with all of its instances.
type block struct {
	name     string
	address  hcl.Traversal
	typeName string
	forget   bool
	// inModules holds its address in each instance of the modules around it.
	inModules map[string]bool
	// ignore lists the attributes that pass to Refit, and retained those that would have, had they been imported.
	ignore, retained []string
	// managesAll says that some instance has manage_all_addons on.
	managesAll bool
	// instances holds the addresses of a block that passes to Refit, and skipped those that were not imported whole.
	instances, skipped []string
}

// released reports whether Terraform lets go of the block. A removed block cannot name single instances.
func (b *block) released() bool { return b.forget && len(b.skipped) == 0 }

type blockSet map[string]*block

func (set blockSet) add(r resource, k kind) {
	name := writeTraversal(r.block)
	if set[name] == nil {
		set[name] = &block{name: name, address: r.block, typeName: r.typeName, forget: k.forget, inModules: map[string]bool{}}
	}
	b := set[name]
	b.inModules[r.instances] = true
	if k.forget {
		b.instances = append(b.instances, r.String())
	}
	// It is on by default, and was the only behaviour before it could be set.
	b.managesAll = b.managesAll || r.typeName == ibmAddonsType && r.attributes["manage_all_addons"] != false
	if k.ignore != nil {
		if paths := k.ignore(r); len(paths) > len(b.ignore) {
			b.ignore = paths
		}
	}
}

func (set blockSet) sorted() []*block {
	return slices.SortedFunc(maps.Values(set), func(a, b *block) int { return cmp.Compare(a.name, b.name) })
}

// Cautions lists the edits to this configuration that would remove add-ons, and the blocks that are not handed over.
func (r Result) Cautions() []string {
	var cautions []string
	if slices.ContainsFunc(r.blocks, func(b *block) bool { return b.typeName == ibmAddonsType }) {
		cautions = append(cautions,
			"Deleting an ibm_container_addons resource without a removed block disables its add-ons.",
			"So does emptying the add-on map of a module that wraps one.")
	}
	if slices.ContainsFunc(r.blocks, func(b *block) bool { return b.forget && b.typeName != ibmAddonsType }) {
		cautions = append(cautions, "Deleting a rancher2_app_v2 resource without a removed block uninstalls its app.")
	}
	for _, b := range r.blocks {
		if len(b.skipped) > 0 {
			cautions = append(cautions, text.Line(fmt.Sprintf("%s stays with Terraform, as the import skipped add-ons of %s. Keep its block, and keep "+
				"its other add-ons out of the fleet file; or move what was skipped to a block of its own, and import again.", b.name, text.List(b.skipped, 5))))
		}
		if len(b.retained) > 0 {
			cautions = append(cautions, text.Line(fmt.Sprintf("In %s, Terraform keeps %s, which the import skipped for at least one pool. "+
				"Keep those out of the fleet file for all of the block's pools, or fix what was skipped and import again.", b.name, text.List(b.retained, 5))))
		}
		if b.managesAll {
			cautions = append(cautions, b.name+" has manage_all_addons on: until it is handed over, "+
				"terraform apply disables every add-on that it does not list, even one that Refit enabled.")
		}
	}
	return cautions
}

const (
	handoverIntro = `# Hands add-ons, labels and taints over from Terraform to Refit.
# Put this file in the root module and follow it from the top.
# Apply only once "terraform plan" shows 0 to add and 0 to destroy.
`
	forgetIntro = `
# ADD-ONS
# Delete the resource block that each of these names. Terraform then forgets it
# and destroys nothing. This needs Terraform 1.7 or OpenTofu 1.10.
`
	stateRemoveIntro = `
# With an older version, or a module that you cannot edit, delete the removed
# blocks above and run these lines instead. Then, before any apply, take the
# resources out of the configuration; now a module's add-on map can be emptied.
#
`
	ignoreIntro = `
# LABELS AND TAINTS
# Clusters and pools stay with Terraform. Add these to their resource blocks, or
# to the lifecycle blocks that they have, so that it does not undo Refit's changes.
`
)

// Handover returns a Terraform file with which Terraform lets go of what Refit
// takes over, and destroys nothing. What must be done by hand is in comments.
func (r Result) Handover() []byte {
	var file bytes.Buffer
	file.WriteString(handoverIntro)
	if cautions := r.Cautions(); len(cautions) > 0 {
		file.WriteString("\n# WARNING\n# - " + strings.Join(cautions, "\n# - ") + "\n")
	}
	if forgotten := r.blocksWhere((*block).released); len(forgotten) > 0 {
		file.WriteString(forgetIntro)
		file.Write(removedBlocks(forgotten))
		file.WriteString(stateRemoveIntro)
		for _, b := range forgotten {
			for _, address := range slices.Sorted(maps.Keys(b.inModules)) {
				fmt.Fprintf(&file, "#   terraform state rm %s\n", text.ShellWord(address))
			}
		}
	}
	if kept := r.blocksWhere(func(b *block) bool { return len(b.ignore) > 0 }); len(kept) > 0 {
		file.WriteString(ignoreIntro)
		for _, b := range kept {
			fmt.Fprintf(&file, "#\n# In %s:\n#   lifecycle {\n#     ignore_changes = %s\n#   }\n", b.name, ignoreList(b.ignore))
		}
	}
	return file.Bytes()
}

func (r Result) blocksWhere(keep func(*block) bool) []*block {
	return slices.DeleteFunc(slices.Clone(r.blocks), func(b *block) bool { return !keep(b) })
}

func removedBlocks(blocks []*block) []byte {
	file := hclwrite.NewEmptyFile()
	for _, b := range blocks {
		file.Body().AppendNewline()
		removed := file.Body().AppendNewBlock("removed", nil).Body()
		removed.SetAttributeTraversal("from", b.address)
		removed.AppendNewBlock("lifecycle", nil).Body().SetAttributeValue("destroy", cty.False)
	}
	return file.Bytes()
}

func ignoreList(paths []string) string {
	if line := strings.Join(paths, ", "); len(line) <= 60 {
		return "[" + line + "]"
	}
	const indent = "\n#       "
	return "[" + indent + strings.Join(paths, ","+indent) + ",\n#     ]"
}
