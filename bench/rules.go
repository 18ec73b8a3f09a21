package main

import (
	"context"
	"errors"
	"fmt"
)

// bystanders are rules that each cluster is judged by, and that hold none.
var bystanders = [][]string{
	{"freeze", "set", "later", "--from", "30d"},
	{"freeze", "set", "elsewhere", "--tag", "env:none"},
	{"ban", "add", reinstalled, "1.1"},
}

// withAndWithoutRules makes the run at scale twice, each on programs of its own.
func withAndWithoutRules(clusters int) func(context.Context, *bench) error {
	return func(ctx context.Context, b *bench) error {
		without, err := b.plainRunAtScale(ctx, clusters)
		if err != nil {
			return err
		}
		if _, err := b.startAtScale(ctx, clusters); err != nil {
			return err
		}
		for _, rule := range bystanders {
			if result, err := b.Starter(ctx, append(rule, "--reason", "a benchmark")...); err != nil || result.Code != 0 {
				return errors.Join(err, fmt.Errorf("starter %s set no rule: %s", rule[0], result.Stderr))
			}
		}
		with, err := b.apply(ctx)
		if err != nil {
			return err
		}
		b.note("time without rules", "%.1f s", without.Seconds())
		b.note("time with rules", "%.1f s, %.2f times as long", with.Seconds(), with.Seconds()/without.Seconds())
		return nil
	}
}
