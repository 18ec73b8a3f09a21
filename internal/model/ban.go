package model

import "fmt"

// String says what is banned, by whom, when and why.
func (b Ban) String() string {
	return fmt.Sprintf("%s %s is banned (by %s on %s: %s)", b.Addon, b.Version, b.By, b.At.UTC().Format("2006-01-02 15:04 UTC"), b.Reason)
}
