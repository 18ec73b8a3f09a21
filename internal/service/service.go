// Package service is a running worker: its queues, logging, health and metrics.
package service

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"go.temporal.io/sdk/client"
	"go.uber.org/zap"
	"google.golang.org/grpc"

	"github.com/refit/refit/activities"
	"github.com/refit/refit/internal/accounts"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/temporal/codec"
	"github.com/refit/refit/internal/temporal/connect"
	"github.com/refit/refit/internal/version"
	"github.com/refit/refit/internal/wait"
)

// Options configures New. An empty address leaves its listener off.
type Options struct {
	Logger       *zap.Logger
	Listen       string // health and metrics
	CodecListen  string
	CodecOrigins []string
}

// Service is one worker process.
type Service struct {
	log        *zap.Logger
	identity   string
	accounts   accounts.Set
	webhookURL string
	metrics    *metrics
	sdkMetrics client.MetricsHandler // nil when nobody can scrape
	servers    []*http.Server
	background sync.WaitGroup

	polling, reachable, diskFull atomic.Bool
}

// New checks the configuration and opens the listeners, without contacting Temporal or any cloud.
func New(ctx context.Context, options Options) (*Service, error) {
	host, _ := os.Hostname()
	s := &Service{
		log: options.Logger,
		// Containers can agree on both process ID and host name, and workers are counted by identity.
		identity:   fmt.Sprintf("%d@%s@%s", os.Getpid(), host, strings.ToLower(rand.Text()[:6])),
		webhookURL: strings.TrimSpace(os.Getenv("REFIT_WEBHOOK_URL")),
		metrics:    newMetrics(),
	}
	if _, ok := parseWebURL(s.webhookURL); !ok && s.webhookURL != "" {
		return nil, errors.New("REFIT_WEBHOOK_URL is not an http:// or https:// URL with a host (not shown, as it may hold a secret)")
	}
	var err error
	if s.accounts, err = accounts.Load(os.Getenv, s.metrics.observeRequest); err != nil {
		return nil, err
	}
	if err := errors.Join(s.serveStatus(ctx, options.Listen), s.serveCodec(ctx, options)); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Service) serveStatus(ctx context.Context, address string) (err error) {
	if address == "" {
		return nil
	}
	if s.sdkMetrics, err = s.metrics.sdkHandler(s.log); err != nil {
		return err
	}
	_, err = s.serve(ctx, "--listen", address, s.statusHandler())
	return err
}

func (s *Service) serveCodec(ctx context.Context, options Options) error {
	if options.CodecListen == "" {
		return nil
	}
	origins, err := parseOrigins(options.CodecOrigins)
	if err != nil {
		return err
	}
	payloads, err := codec.New(os.Getenv(codec.KeysVariable))
	if err != nil {
		return err
	}
	bound, err := s.serve(ctx, "--codec-listen", onLoopback(options.CodecListen), payloads.Handler(origins))
	if err == nil && !bound.IP.IsLoopback() {
		s.log.Warn("The codec endpoint decrypts for anyone who can reach it; put an authenticating proxy in front", zap.Stringer("address", bound))
	}
	return err
}

// Close closes the listeners.
func (s *Service) Close() {
	for _, server := range s.servers {
		_ = server.Close()
	}
}

// Run works until ctx ends, then lets running activities finish. It calls ready once it polls.
// With an empty hostPort, the environment says where Temporal is.
func (s *Service) Run(ctx context.Context, hostPort string, ready func()) error {
	conn, err := s.dial(ctx, hostPort)
	if err != nil {
		return unlessStopped(ctx, err)
	}
	defer conn.Close()
	s.metrics.countWithheld(conn.Codec)

	// Watching outlasts ctx, so that other workers still count this one while it finishes its requests.
	watching, stopWatching := context.WithCancel(context.WithoutCancel(ctx))
	defer s.background.Wait()
	defer stopWatching()
	s.reachable.Store(true)
	s.metrics.temporalUp.Set(1)
	s.repeat(watching, healthInterval, func() { s.checkTemporal(watching, conn) })

	working, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	if len(s.accounts) == 0 {
		s.log.Warn("No cloud account is configured, so this worker can change nothing: set IBMCLOUD_API_KEY, CIVO_TOKEN, RANCHER_URL with RANCHER_TOKEN_KEY, or REFIT_ACCOUNTS")
	}
	s.showPresence(watching, conn, model.CurrentQueue(conn.TaskQueue))
	for _, endpoint := range s.accounts.Endpoints() {
		s.shareBudget(watching, conn, model.EndpointQueue(conn.TaskQueue, endpoint.ID), endpoint.Budget.Share)
	}
	served := newQueues(conn, s.newActivities(ctx, conn), fail)
	defer served.stop()
	if err := served.start(s.accounts); err != nil {
		return unlessStopped(ctx, fmt.Errorf("start polling: %w", err))
	}
	if s.sdkMetrics != nil {
		s.repeat(watching, disabledInterval, func() { s.countDisabled(watching, conn) })
		s.watchDrift(watching, conn)
	}
	s.polling.Store(true)
	s.log.Info("Worker ready", zap.String("version", version.String()), zap.String("address", conn.Address),
		zap.String("namespace", conn.Namespace), zap.String("taskQueue", conn.TaskQueue), zap.Bool("encrypting", conn.Codec.Encrypts()))
	ready()

	s.serveStranded(working, served) // until the worker stops
	s.polling.Store(false)
	s.log.Info("Stopping; open runs go on with the next worker")
	return unlessStopped(ctx, context.Cause(working))
}

func unlessStopped(ctx context.Context, err error) error {
	select {
	case <-ctx.Done():
		return nil
	default:
		return err
	}
}

// dial waits for a server that is down, as both may be starting after one power cut.
func (s *Service) dial(ctx context.Context, hostPort string) (*connect.Conn, error) {
	var warned time.Time
	for {
		conn, err := connect.Dial(ctx, connect.Options{
			HostPort:       hostPort,
			Identity:       s.identity,
			Logger:         newSDKLogger(s.log),
			MetricsHandler: s.sdkMetrics,
			Interceptors:   []grpc.UnaryClientInterceptor{patientPolls, signalsInTurn()},
		})
		if !errors.Is(err, connect.ErrUnreachable) {
			return conn, err
		}
		if time.Since(warned) > 30*time.Second {
			warned = time.Now()
			s.log.Warn("Waiting for Temporal", zap.Error(err))
		}
		if err := wait.For(ctx, 500*time.Millisecond); err != nil {
			return nil, err
		}
	}
}

func (s *Service) newActivities(ctx context.Context, conn *connect.Conn) *activities.Activities {
	err := registerKeywords(ctx, conn)
	if err != nil {
		s.warn(ctx, "Running without search attributes; to filter runs in the Web UI, add these as Keyword and restart: "+strings.Join(Keywords(), ", "), err)
	}
	return &activities.Activities{
		Accounts:   s.accounts,
		Temporal:   conn.Client,
		Payloads:   conn.DataConverter,
		TaskQueue:  conn.TaskQueue,
		WebhookURL: s.webhookURL,
		Indexed:    err == nil,
		Now:        time.Now,
	}
}
