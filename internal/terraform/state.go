package terraform

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/refit/refit/internal/text"
)

const (
	maxStateBytes = 256 << 20
	stateVersion  = 4
	howToGetState = "use the output of `terraform state pull` or `terraform show -json`"
)

// state is the resources of the types that can be imported.
type state struct {
	resources []encodedResource
	// otherTypes are the types of the rest.
	otherTypes map[string]bool
	// configurations are the provider configurations in use, by provider.
	configurations map[string]map[string]bool
	unreadable     []string
}

// header tells Terraform's JSON files apart.
type header struct {
	Version       json.RawMessage `json:"version"`
	FormatVersion seen            `json:"format_version"`
	Resources     seen            `json:"resources"`
	Modules       seen            `json:"modules"`
	Backend       seen            `json:"backend"`
	Lineage       seen            `json:"lineage"`
	EncryptedData seen            `json:"encrypted_data"`
	PlannedValues seen            `json:"planned_values"`
	Changes       seen            `json:"resource_changes"`
}

// seen notes that a key is there, without keeping its value.
type seen bool

func (s *seen) UnmarshalJSON([]byte) error {
	*s = true
	return nil
}

func readState(r io.Reader) (*state, error) {
	data, err := readText(r)
	if err != nil {
		return nil, err
	}
	var h header
	if err := json.Unmarshal(data, &h); err != nil {
		return nil, notJSON(data, err)
	}
	s := &state{otherTypes: map[string]bool{}, configurations: map[string]map[string]bool{}}
	var version int
	numbered := json.Unmarshal(h.Version, &version) == nil
	switch {
	case bool(h.EncryptedData):
		return nil, errors.New("the state is encrypted; use the output of `tofu show -json`, which decrypts it")
	case bool(h.PlannedValues || h.Changes):
		return nil, errors.New("this is a plan, not a state; run `terraform show -json` without a plan file")
	case bool(h.FormatVersion):
		return s, s.readShown(data)
	case bool(h.Backend):
		return nil, errors.New("this file only says where the state is kept; " + howToGetState)
	case !numbered || !bool(h.Resources || h.Modules || h.Lineage):
		return nil, errors.New("this is JSON, but not Terraform state; " + howToGetState)
	case version < stateVersion:
		return nil, fmt.Errorf("the state has format version %d, from before Terraform 0.12; refresh it with 0.12 or later to get version %d", version, stateVersion)
	case version > stateVersion:
		return nil, fmt.Errorf("the state has format version %d, and Refit reads version %d; use the output of `terraform show -json`", version, stateVersion)
	}
	return s, s.readStored(data)
}

// readText allows for the byte order mark and UTF-16 of a redirect in PowerShell.
func readText(r io.Reader) ([]byte, error) {
	limited := &io.LimitedReader{R: r, N: maxStateBytes + 1}
	data, err := io.ReadAll(transform.NewReader(limited, unicode.BOMOverride(transform.Nop)))
	if limited.N == 0 {
		return nil, errors.New("the state is larger than the limit of 256 MiB")
	}
	return data, err
}

// notJSON leaves out the decoder's message, which quotes the file.
func notJSON(data []byte, err error) error {
	var syntax *json.SyntaxError
	switch content := bytes.TrimSpace(data); {
	case len(content) == 0:
		return errors.New("the file is empty; " + howToGetState)
	case bytes.HasPrefix(content, []byte("PK\x03\x04")):
		return errors.New("this is a zip archive, such as a saved plan, not a state; " + howToGetState)
	case content[0] == '{' && errors.As(err, &syntax):
		line := 1 + bytes.Count(data[:syntax.Offset], []byte("\n"))
		return fmt.Errorf("the JSON is cut short, broken or nested too deeply at line %d; %s", line, howToGetState)
	default:
		return errors.New("this is not Terraform state, which is a JSON object; " + howToGetState)
	}
}

// shownModule is a module in the output of `terraform show -json`.
type shownModule struct {
	Address   string `json:"address"`
	Resources []struct {
		Mode       string          `json:"mode"`
		Type       string          `json:"type"`
		Name       string          `json:"name"`
		Index      any             `json:"index"`
		DeposedKey string          `json:"deposed_key"`
		Values     json.RawMessage `json:"values"`
		Sensitive  json.RawMessage `json:"sensitive_values"`
	} `json:"resources"`
	Children []shownModule `json:"child_modules"`
}

// readShown reads the output of `terraform show -json`. The library's own type
// for it would decode every attribute of every resource.
func (s *state) readShown(data []byte) error {
	var shown struct {
		FormatVersion string `json:"format_version"`
		Values        struct {
			Root shownModule `json:"root_module"`
		} `json:"values"`
	}
	err := json.Unmarshal(data, &shown)
	if err = cmp.Or(err, (&tfjson.State{FormatVersion: shown.FormatVersion}).Validate()); err != nil {
		return fmt.Errorf("this is not what `terraform show -json` writes: %w", err)
	}
	s.readModule(shown.Values.Root)
	return nil
}

func (s *state) readModule(module shownModule) {
	for _, r := range module.Resources {
		if r.DeposedKey == "" && s.wants(r.Mode, r.Type) {
			s.add(module.Address, r.Type, r.Name, r.Index, func() any { return hideMarked(decode(r.Values), decode(r.Sensitive)) })
		}
	}
	for _, child := range module.Children {
		s.readModule(child)
	}
}

// decode reads JSON whose syntax has been checked. A part that is missing is nil.
func decode(raw json.RawMessage) (value any) {
	_ = json.Unmarshal(raw, &value)
	return value
}

// storedResource is a resource block in a state file. Its instances are decoded
// only if they are wanted.
type storedResource struct {
	Module    string          `json:"module"`
	Mode      string          `json:"mode"`
	Type      string          `json:"type"`
	Name      string          `json:"name"`
	Provider  string          `json:"provider"`
	Instances json.RawMessage `json:"instances"`
}

type storedInstance struct {
	Index      any             `json:"index_key"`
	Deposed    string          `json:"deposed"`
	Attributes json.RawMessage `json:"attributes"`
	Sensitive  [][]step        `json:"sensitive_attributes"`
}

func (i storedInstance) values() any {
	values := decode(i.Attributes)
	for _, path := range i.Sensitive {
		values = hidePath(values, path)
	}
	return values
}

func (s *state) readStored(data []byte) error {
	var stored struct {
		Resources []storedResource `json:"resources"`
	}
	if err := json.Unmarshal(data, &stored); err != nil {
		return errors.New("the resources in this file are not laid out as in Terraform state; " + howToGetState)
	}
	for _, r := range stored.Resources {
		if !s.wants(r.Mode, r.Type) {
			continue
		}
		var instances []storedInstance
		if err := json.Unmarshal(r.Instances, &instances); err != nil {
			s.skip(r.Module, r.Type, r.Name, "its instances cannot be read")
			continue
		}
		s.noteConfiguration(r.Type, r.Provider)
		for _, instance := range instances {
			if instance.Deposed == "" {
				s.add(r.Module, r.Type, r.Name, instance.Index, instance.values)
			}
		}
	}
	return nil
}

func (s *state) wants(mode, typeName string) bool {
	_, known := kinds[typeName]
	managed := mode == string(tfjson.ManagedResourceMode)
	if managed && !known {
		s.otherTypes[typeName] = true
	}
	return managed && known
}

func (s *state) add(module, typeName, name string, index any, values func() any) {
	at, ok := newAddress(module, typeName, name, index)
	if !ok {
		s.skip(module, typeName, name, "it is not a valid Terraform address")
		return
	}
	s.resources = append(s.resources, encodedResource{at, values})
}

// encodedResource keeps its attributes as JSON text. Decoded, they take up to
// thirty times the memory, so that is done for one resource at a time.
type encodedResource struct {
	address
	values func() any
}

func (r encodedResource) decode() resource {
	// Without attributes it is reported as incomplete, and still handed over.
	object, _ := r.values().(map[string]any)
	return resource{address: r.address, attributes: object}
}

func (s *state) skip(module, typeName, name, why string) {
	address := strings.TrimPrefix(module+"."+typeName+"."+name, ".")
	s.unreadable = append(s.unreadable, fmt.Sprintf("skipped %q, and left it out of the hand-over file: %s", address, why))
}

func (s *state) noteConfiguration(typeName, configuration string) {
	provider, _, _ := strings.Cut(typeName, "_")
	if s.configurations[provider] == nil {
		s.configurations[provider] = map[string]bool{}
	}
	s.configurations[provider][configuration] = true
}

func (s *state) warnings() []string {
	const mostTypes = 20
	warnings := s.unreadable
	for _, provider := range slices.Sorted(maps.Keys(s.configurations)) {
		if count := len(s.configurations[provider]); count > 1 {
			warnings = append(warnings, fmt.Sprintf(
				`the state uses %d configurations of the %s provider; if they are different accounts, split the targets and set "account" on each`, count, provider))
		}
	}
	if len(s.otherTypes) > 0 {
		warnings = append(warnings, "skipped resources of other types: "+text.List(slices.Sorted(maps.Keys(s.otherTypes)), mostTypes))
	}
	return warnings
}
