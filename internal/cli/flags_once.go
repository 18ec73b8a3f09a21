package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/refit/refit/internal/text"
)

// singleValue remembers all that a flag was given. Other flags take their last
// value, but a repeated --cluster or --file would silently leave a target out.
type singleValue struct {
	pflag.Value
	given []string
}

func (v *singleValue) Set(value string) error {
	if !slices.Contains(v.given, value) {
		v.given = append(v.given, value)
	}
	return v.Value.Set(value)
}

// watchRepeats covers --cluster and --file in every command that takes one of them.
func watchRepeats(cmd *cobra.Command) {
	for _, name := range []string{"cluster", "file"} {
		if flag := cmd.Flags().Lookup(name); flag != nil && flag.Value.Type() == "string" {
			flag.Value = &singleValue{Value: flag.Value}
		}
	}
	for _, child := range cmd.Commands() {
		watchRepeats(child)
	}
}

func checkRepeats(flag *pflag.Flag) error {
	value, watched := flag.Value.(*singleValue)
	if !watched || len(value.given) < 2 {
		return nil
	}
	return fmt.Errorf("this command takes one --%s, and was given %s; run it once for each", flag.Name, text.List(value.given, 5))
}
