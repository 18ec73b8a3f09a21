package cli

import (
	"strings"

	"github.com/spf13/cobra"
)

// choicesAnnotation holds the values that a flag takes, where they differ by command.
const choicesAnnotation = "refit_choices"

// outputFlag gives a command formats of its own, in place of text and json. The first is its default.
func (a *app) outputFlag(cmd *cobra.Command, formats ...string) {
	last := len(formats) - 1
	cmd.Flags().StringVarP(&a.output, "output", "o", a.output, "`format` of the result: "+strings.Join(formats[:last], ", ")+" or "+formats[last])
	flag := cmd.Flags().Lookup("output")
	flag.DefValue, flag.Annotations = formats[0], map[string][]string{choicesAnnotation: formats}
	completeFlag(cmd, "output", formats...)
}

// wants reports whether --output asked for that format.
func (a *app) wants(format string) bool { return strings.EqualFold(a.output, format) }
