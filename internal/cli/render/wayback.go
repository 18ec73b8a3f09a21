package render

import (
	"strings"

	"github.com/refit/refit/internal/model"
)

type wayBackJSON struct {
	Possible bool `json:"possible"`
	// Needs holds flags of `starter rollback`.
	Needs []string `json:"needs"`
	Text  string   `json:"text"`
}

func wayBackOf(prospect *model.Prospect) *wayBackJSON {
	if prospect == nil {
		return nil
	}
	return &wayBackJSON{Possible: prospect.Possible, Needs: flagsFor(prospect.Needs), Text: prospect.Text}
}

func flagsFor(needs model.Allowances) []string {
	flags := []string{}
	if needs.Reinstall {
		flags = append(flags, "--allow-reinstall")
	}
	if needs.Removal {
		flags = append(flags, "--allow-removal")
	}
	return flags
}

func (p *page) wayBack(prospect *model.Prospect) {
	switch {
	case prospect == nil:
	case !prospect.Possible:
		p.line(6, caution, "no way back: %s", prospect.Text)
	case prospect.Needs != model.Allowances{}:
		p.line(6, plain, "way back: %s (a rollback needs %s)", prospect.Text, strings.Join(flagsFor(prospect.Needs), " and "))
	default:
		p.line(6, plain, "way back: %s", prospect.Text)
	}
}
