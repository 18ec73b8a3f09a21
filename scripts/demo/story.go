package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/refit/refit/internal/simulator"
	"github.com/refit/refit/internal/testing/judge"
	"github.com/refit/refit/internal/testing/rig"
	"github.com/refit/refit/internal/text"
)

const (
	fleetFile = "examples/fleet.yaml"
	canary    = "shop-dev"
	driver    = "vpc-file-csi-driver"
	// timeLimit only ends a demo that hangs, so that a busy machine does not fail it.
	timeLimit = 5 * time.Minute
)

func (s *stage) demo(ctx context.Context) error {
	began := time.Now()
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	for _, scene := range []func(context.Context) error{
		s.showRefusal, s.plan, s.applyThroughACrash, s.planAgain, s.catchABadVersion, s.showBan, s.writeReport, s.judge,
	} {
		if err := scene(ctx); err != nil {
			return err
		}
	}
	heading("Done in %s. `make sandbox` keeps this set-up running", time.Since(began).Round(time.Second))
	fmt.Println("The report:", s.report)
	return nil
}

func (s *stage) showRefusal(ctx context.Context) error {
	heading("What a cloud cannot do is refused in the plan")
	return s.starter(ctx, 1, "cannot be changed or removed", "disable", "mariadb", "--cluster", "blog", "--dry-run")
}

func (s *stage) plan(ctx context.Context) error {
	heading("The plan for three clouds")
	return s.starter(ctx, 2, "reinstall", "plan", "-f", fleetFile, "--detailed-exitcode")
}

func (s *stage) applyThroughACrash(ctx context.Context) error {
	heading("The rollout")
	apply, err := s.begin("apply", "-f", fleetFile, "--yes")
	if err != nil {
		return err
	}
	if err := s.awaitDriver(ctx, simulator.Removing); err != nil {
		return err
	}
	s.worker.Kill()
	heading("kill -9 on the worker, which has just disabled %s on %s", driver, canary)
	if err := s.awaitDriver(ctx, simulator.Absent); err != nil {
		return err
	}
	heading("The driver is gone, and nothing is running. Starting another worker")
	if _, err := s.StartWorker(ctx); err != nil {
		return err
	}
	return expect(ctx, apply, 0, "succeeded")
}

func (s *stage) planAgain(ctx context.Context) error {
	heading("Nothing is left to do")
	return s.starter(ctx, 0, "", "plan", "-f", fleetFile, "--detailed-exitcode")
}

func (s *stage) judge(ctx context.Context) error {
	var evidence judge.Evidence
	if err := errors.Join(s.ask(ctx, "log", &evidence.Log), s.ask(ctx, "state", &evidence.Final)); err != nil {
		return err
	}
	if violations := judge.Check(evidence); len(violations) > 0 {
		return fmt.Errorf("promises were broken: %v", violations)
	}
	heading("The simulator saw %d writes: nothing left disabled, no settings lost, no second enable", len(evidence.Log))
	return nil
}

func (s *stage) awaitDriver(ctx context.Context, health string) error {
	err := rig.Until(ctx, func() bool {
		var cluster simulator.Cluster
		return s.ask(ctx, "state/"+canary, &cluster) == nil && cluster.Addon(driver).Health == health
	})
	if err != nil {
		return fmt.Errorf("%s on %s was never %s: %w", driver, canary, health, err)
	}
	return nil
}

func (s *stage) ask(ctx context.Context, control string, answer any) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.CloudURL+"/_simulator/"+control, nil)
	if err != nil {
		return err
	}
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	return json.NewDecoder(reply.Body).Decode(answer)
}

func (s *stage) starter(ctx context.Context, code int, phrase string, args ...string) error {
	p, err := s.begin(args...)
	if err != nil {
		return err
	}
	return expect(ctx, p, code, phrase)
}

func (s *stage) begin(args ...string) (*rig.Process, error) {
	words := slices.Clone(args)
	for i, word := range words {
		if strings.Contains(word, " ") {
			words[i] = text.ShellWord(word)
		}
	}
	fmt.Println("$ starter", strings.Join(words, " "))
	cmd := s.Command("starter", args...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stdout
	return s.Start(cmd)
}

func expect(ctx context.Context, p *rig.Process, code int, phrase string) error {
	result, err := p.Wait(ctx)
	switch {
	case err != nil:
		return err
	case result.Code != code:
		return fmt.Errorf("%s exited %d, not %d", p, result.Code, code)
	case !result.Says(phrase):
		return fmt.Errorf("%s did not say %q", p, phrase)
	}
	return nil
}
