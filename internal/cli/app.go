package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/user"
	"strings"
	"time"

	"github.com/refit/refit/internal/accounts"
	"github.com/refit/refit/internal/cli/console"
	"github.com/refit/refit/internal/cli/preview"
	"github.com/refit/refit/internal/cli/remote"
	"github.com/refit/refit/internal/cli/render"
)

// app is what the commands share. It connects to nothing until asked.
type app struct {
	console *console.Console
	now     func() time.Time
	output  string
	verbose bool
	// parsed says that the command line was valid, so that a later error needs no pointer to --help.
	parsed   bool
	temporal *remote.Temporal
	file     fleetFile
}

func (a *app) dial(ctx context.Context) (*remote.Temporal, error) {
	var err error
	if a.temporal == nil {
		a.temporal, err = remote.Dial(ctx)
	}
	return a.temporal, err
}

func (a *app) close() {
	if a.temporal != nil {
		a.temporal.Close()
	}
}

// readClouds runs read with the configured accounts, and shows progress if it is slow.
func readClouds[T any](ctx context.Context, a *app, read func(*preview.Reader) (T, error)) (result T, err error) {
	configured, err := accounts.Load(os.Getenv, nil)
	if err != nil {
		return result, err
	}
	reader := &preview.Reader{Accounts: configured}
	defer a.console.Busy(reader.Status)()
	result, err = read(reader)
	return result, cmp.Or(ctx.Err(), a.file.locate(err))
}

// result writes a command's result in the form that was asked for.
func (a *app) result(page console.Page, object any) error {
	if a.wants("json") {
		return a.console.JSON(object)
	}
	return a.console.Result(page)
}

func (a *app) answer(kind, name, sentence string) error {
	return a.result(render.Sentence(sentence), render.MessageJSON(kind, name, sentence))
}

const stdinPath = "-"

// open opens a file or stdin, and says what to call it in a message.
func (a *app) open(path string) (file io.ReadCloser, label string, err error) {
	if path == stdinPath {
		return io.NopCloser(a.console.In), "stdin", nil
	}
	file, err = os.Open(path)
	return file, path, err
}

func (a *app) warn(warnings []string) {
	for _, warning := range warnings {
		a.console.Say("Warning: %s", warning)
	}
}

// canAsk refuses early a command that would have to ask, and cannot.
func (a *app) canAsk(yes bool, file string) error {
	switch {
	case yes:
		return nil
	case file == stdinPath:
		return errors.New("cannot ask for confirmation, as the fleet file is read from stdin: pass --yes to go ahead")
	case !a.console.Interactive:
		return errors.New("there is no terminal to confirm on: pass --yes to go ahead")
	}
	return nil
}

func (a *app) confirm(ctx context.Context, yes bool, format string, args ...any) error {
	if yes || a.console.Confirm(ctx, fmt.Sprintf(format, args...)) {
		return nil
	}
	a.console.Say("Nothing was changed.")
	return exitFailed
}

// operator is who a run records as having started or steered it.
func operator() string {
	if name := strings.TrimSpace(os.Getenv("REFIT_USER")); name != "" {
		return name
	}
	name := "unknown"
	if current, err := user.Current(); err == nil {
		name = current.Username
	}
	host, _ := os.Hostname()
	return name + "@" + cmp.Or(host, "unknown")
}
