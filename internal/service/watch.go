package service

import (
	"context"
	"time"

	"go.temporal.io/api/workflowservice/v1"
	"go.uber.org/zap"

	"github.com/refit/refit/internal/temporal/connect"
	"github.com/refit/refit/internal/temporal/store"
	"github.com/refit/refit/internal/wait"
)

const (
	callTimeout      = 3 * time.Second
	healthInterval   = 2 * time.Second
	disabledInterval = 30 * time.Second
)

// repeat runs check in the background, at once and then after each pause, until ctx ends.
func (s *Service) repeat(ctx context.Context, pause time.Duration, check func()) {
	s.background.Go(func() {
		for check(); wait.For(ctx, pause) == nil; {
			check()
		}
	})
}

func (s *Service) checkTemporal(ctx context.Context, conn *connect.Conn) {
	call, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	_, err := conn.Client.WorkflowService().GetSystemInfo(call, &workflowservice.GetSystemInfoRequest{})
	if ctx.Err() != nil || s.reachable.Swap(err == nil) == (err == nil) {
		return
	}
	if err != nil {
		s.metrics.temporalUp.Set(0)
		s.log.Warn("Temporal does not answer; runs go on when it is back", zap.String("address", conn.Address), zap.Error(err))
		return
	}
	s.metrics.temporalUp.Set(1)
	s.log.Info("Temporal answers again", zap.String("address", conn.Address))
}

// NoteSpace takes why the embedded server's data folder can take no more data, or nil.
func (s *Service) NoteSpace(full error) {
	s.diskFull.Store(full != nil)
	writable := 1.0
	if full != nil {
		writable = 0
	}
	s.metrics.writable.WithLabelValues().Set(writable)
}

func (s *Service) countDisabled(ctx context.Context, conn *connect.Conn) {
	call, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	found, err := store.FindDisabled(call, conn.Client)
	if err != nil {
		s.warn(ctx, "Cannot count the disabled add-ons", err)
		return
	}
	s.metrics.setDisabled(found)
}

// showPresence lets whoever asks see that this worker serves the queue.
func (s *Service) showPresence(ctx context.Context, conn *connect.Conn, queue string) *peers {
	others := newPeers(conn, s.identity, queue)
	s.repeat(ctx, 100*time.Millisecond, func() {
		if err := others.announce(ctx); err != nil {
			s.log.Debug("Cannot show this worker to the others", zap.Error(err))
			_ = wait.For(ctx, time.Second)
		}
	})
	return others
}

// shareBudget tells share how many workers serve the queue: once before it returns, and again on every change.
func (s *Service) shareBudget(ctx context.Context, conn *connect.Conn, queue string, share func(workers int)) {
	others := s.showPresence(ctx, conn, queue)
	shared := 0
	recount := func() {
		workers, err := others.count(ctx)
		if err != nil {
			s.log.Debug("Cannot count the workers; the share of the budget stays", zap.Error(err))
		}
		if err != nil || workers == shared {
			return
		}
		shared = workers
		share(workers)
		s.metrics.workers.WithLabelValues(queue).Set(float64(workers))
		s.log.Info("Sharing the request budget", zap.String("taskQueue", queue), zap.Int("workers", workers))
	}
	recount()
	s.repeat(ctx, countInterval, recount)
}

// warn logs a failure, unless the worker is stopping or Temporal is known to be down.
func (s *Service) warn(ctx context.Context, message string, err error) {
	if ctx.Err() == nil && s.reachable.Load() {
		s.log.Warn(message, zap.Error(err))
	}
}
