// Command starter plans, starts and follows changes to a fleet of clusters.
package main

import (
	"os"
	_ "time/tzdata" // windows and schedules name zones that the machine may lack

	"github.com/refit/refit/internal/cli"
)

func main() { os.Exit(cli.Main()) }
