package main

import (
	"errors"
	"time"

	"github.com/refit/refit/internal/text"
)

// retentionFlag is zero unless it was given.
type retentionFlag time.Duration

func (*retentionFlag) String() string { return "400d" }
func (*retentionFlag) Type() string   { return "duration" }

func (r *retentionFlag) Set(value string) error {
	// An hour is Temporal's least, and its timers overflow in 2262.
	const least, most = time.Hour, 36500 * 24 * time.Hour
	retention, err := text.ParseAge(value)
	if err != nil {
		return err
	}
	if retention < least || retention > most {
		return errors.New("it must be from 1h to 36500d")
	}
	*r = retentionFlag(retention)
	return nil
}
