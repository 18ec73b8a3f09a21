package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/refit/refit/internal/simulator"
)

const (
	meshFile  = "examples/mesh.yaml"
	goodIstio = "1.27"
	badIstio  = "1.28"
	// reportFile is outside the demo's own folder, which is removed.
	reportFile = "bin/demo-report.html"
)

func (s *stage) catchABadVersion(ctx context.Context) error {
	heading("The next Istio breaks the gateway, which only a check inside the cluster can see")
	if err := s.starter(ctx, 1, "check gateway fails", "apply", "-f", meshFile, "--yes", "--reason", "Istio "+badIstio+" for the shops"); err != nil {
		return err
	}
	var log []simulator.Write
	if err := s.ask(ctx, "log", &log); err != nil {
		return err
	}
	tried := slices.DeleteFunc(log, func(w simulator.Write) bool { return w.Addon != "istio" || w.After.Version != badIstio || !w.Applied })
	if len(tried) == 0 || tried[0].After.Health != simulator.Normal || slices.ContainsFunc(tried, func(w simulator.Write) bool { return w.Cluster != canary }) {
		return fmt.Errorf("istio %s should have reached %s alone, and been normal to the cloud", badIstio, canary)
	}
	var cluster simulator.Cluster
	if err := s.ask(ctx, "state/"+canary, &cluster); err != nil {
		return err
	}
	if istio := cluster.Addon("istio"); istio.Version != goodIstio || istio.Health != simulator.Normal {
		return fmt.Errorf("%s was left with istio %s, %s", canary, istio.Version, istio.Health)
	}
	heading("The cloud called istio %s normal. The checks did not, so no other cluster got it, and %s is back on %s", badIstio, canary, goodIstio)
	return nil
}

func (s *stage) showBan(ctx context.Context) error {
	heading("The version is banned, so neither a person nor a schedule installs it again")
	if err := s.starter(ctx, 0, badIstio, "ban", "list"); err != nil {
		return err
	}
	return s.starter(ctx, 1, "is banned", "plan", "-f", meshFile)
}

func (s *stage) writeReport(ctx context.Context) error {
	heading("Every write is on record")
	if err := s.starter(ctx, 0, canary, "history", "--rollout", "mesh"); err != nil {
		return err
	}
	fmt.Println("$ starter report mesh --output html >", reportFile)
	report, err := s.Starter(ctx, "report", "mesh", "--output", "html")
	if err != nil {
		return err
	}
	if report.Code != 0 {
		return fmt.Errorf("starter report exited %d: %s", report.Code, report.Stderr)
	}
	if s.report, err = filepath.Abs(reportFile); err != nil {
		return err
	}
	return os.WriteFile(s.report, []byte(report.Stdout), 0o600)
}
