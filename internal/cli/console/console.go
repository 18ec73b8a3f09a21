// Package console is all of the CLI's I/O: results go to Out, everything else to Err.
package console

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"charm.land/lipgloss/v2"
	"golang.org/x/term"

	"github.com/refit/refit/internal/text"
)

// Console is the three standard streams, and what is known about them.
type Console struct {
	In       io.Reader
	Out, Err io.Writer
	// Interactive says that someone reads Err and types on In.
	Interactive bool
}

// System is the process's own streams.
func System() *Console {
	return &Console{In: os.Stdin, Out: os.Stdout, Err: os.Stderr, Interactive: isTerminal(os.Stdin) && isTerminal(os.Stderr)}
}

// Live reports whether Err can be redrawn, and keys read.
func (c *Console) Live() bool { return c.Interactive && os.Getenv("TERM") != "dumb" }

// Page is text that has yet to be fitted to a width. Zero is no limit.
type Page func(width int) string

// Result writes a page to Out.
func (c *Console) Result(page Page) error { return write(c.Out, page) }

// Show writes a page to Err.
func (c *Console) Show(page Page) { _ = write(c.Err, page) }

// write drops the colours that w or NO_COLOR rule out.
func write(w io.Writer, page Page) error {
	_, err := lipgloss.Fprint(w, page(widthOf(w)))
	return err
}

// JSON writes one object to Out.
func (c *Console) JSON(value any) error {
	encoder := json.NewEncoder(text.Escaping(c.Out))
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

// Say writes one line to Err.
func (c *Console) Say(format string, args ...any) {
	fmt.Fprintln(c.Err, text.Line(fmt.Sprintf(format, args...)))
}

// Confirm asks a question. Anything but a yes is a no.
func (c *Console) Confirm(ctx context.Context, question string) bool {
	fmt.Fprint(c.Err, text.Line(question)+" [y/N] ")
	answers := make(chan string, 1)
	go func() {
		answer, err := bufio.NewReader(c.In).ReadString('\n')
		if errors.Is(err, io.EOF) {
			answer = ""
		}
		answers <- answer
	}()
	select {
	case answer := <-answers:
		answer = strings.ToLower(strings.TrimSpace(answer))
		return answer == "y" || answer == "yes"
	case <-ctx.Done():
		fmt.Fprintln(c.Err)
		return false
	}
}

// Busy reports on slow work until stop is called. Quick work prints nothing.
func (c *Console) Busy(status func() string) (stop func()) {
	const clearLine = "\r\x1b[K"
	redraws := isTerminal(c.Err) && os.Getenv("TERM") != "dumb"
	first, every := 2*time.Second, 5*time.Second
	if redraws {
		first, every = 300*time.Millisecond, 200*time.Millisecond
	}
	var reporter sync.WaitGroup
	done := make(chan struct{})
	reporter.Go(func() {
		for delay := first; ; delay = every {
			select {
			case <-done:
				return
			case <-time.After(delay):
			}
			if redraws {
				fmt.Fprint(c.Err, clearLine+text.Line(status()))
			} else {
				c.Say("%s", status())
			}
		}
	})
	return func() {
		close(done)
		reporter.Wait()
		if redraws {
			fmt.Fprint(c.Err, clearLine)
		}
	}
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

func widthOf(w io.Writer) int {
	if file, ok := w.(*os.File); ok {
		if width, _, err := term.GetSize(int(file.Fd())); err == nil {
			return width
		}
	}
	return 0
}
