// Package embedded runs the Temporal server and its Web UI inside the process, on one SQLite file and on loopback.
package embedded

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	enumspb "go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/server/temporal"
	"go.uber.org/zap"

	"github.com/refit/refit/internal/temporal/codec"
	"github.com/refit/refit/internal/temporal/connect"
)

const startTimeout = time.Minute

// Options configures Start. A port of 0 is any free one.
type Options struct {
	DataDir string
	Port    int
	UIPort  int
	// Keywords are the search attributes that a new data folder starts with.
	Keywords []string
	// Retention is how long runs that close from now on are kept. Zero is DefaultRetention, or the folder's own if that is longer.
	Retention time.Duration
	Codec     *codec.Codec
	Logger    *zap.Logger
	// OnSpace, if not nil, is told every few seconds why the data folder can take no more, or nil.
	OnSpace func(error)
}

// Server is a running Temporal server with its Web UI.
type Server struct {
	Address string // for TEMPORAL_ADDRESS
	UIURL   string
	DataDir string

	folder   *folder
	ports    *ports
	temporal temporal.Server
	ui       *webUI
	log      *serverLog

	watching     sync.WaitGroup
	stopWatching context.CancelFunc
}

// Start returns once the server and the Web UI answer.
func Start(ctx context.Context, options Options) (*Server, error) {
	data, err := openFolder(options.DataDir)
	if err != nil {
		return nil, err
	}
	reserved, err := reservePorts(ctx, options.Port, options.UIPort, data.lastCodecPort())
	if err != nil {
		return nil, errors.Join(err, data.close())
	}
	s := &Server{
		Address: reserved.frontend.address(),
		UIURL:   "http://" + reserved.ui.address(),
		DataDir: data.path,
		folder:  data,
		ports:   reserved,
		log:     &serverLog{},
	}
	ctx, s.stopWatching = context.WithCancel(ctx)
	if err := s.start(ctx, options); err != nil {
		return nil, errors.Join(err, s.Stop())
	}
	s.watching.Go(func() { data.watchSpace(ctx, options.Logger, options.OnSpace) })
	s.watching.Go(func() { data.boundJournal(ctx, options.Logger) })
	return s, nil
}

func (s *Server) start(ctx context.Context, options Options) error {
	if err := s.folder.prepare(ctx); err != nil {
		return err
	}
	if err := cacheStatements(s.folder.sqlConfig()); err != nil {
		return fmt.Errorf("open the database: %w", err)
	}
	if err := createNamespace(s.folder.sqlConfig(), options.Keywords); err != nil {
		return fmt.Errorf("create the namespace: %w", err)
	}
	if err := s.folder.setRetention(ctx, options.Retention); err != nil {
		return fmt.Errorf("set the retention: %w", err)
	}
	server, err := newTemporal(s.folder.sqlConfig(), s.ports, s.log.wrap(options.Logger))
	if err != nil {
		return fmt.Errorf("set up Temporal: %w", err)
	}
	if err := server.Start(); err != nil {
		return fmt.Errorf("start Temporal: %w", err)
	}
	s.temporal = server
	s.ui = startUI(s.ports, options.Codec)
	if err := s.awaitReady(ctx); err != nil {
		return err
	}
	// Only links and open pages depend on this, which is no reason not to start.
	if err := s.recordUI(ctx); err != nil {
		options.Logger.Warn("Cannot record where the Web UI is", zap.Error(err))
	}
	return nil
}

func (s *Server) awaitReady(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for {
		err := s.probe(ctx)
		if err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("the server did not become ready: %w", err)
		case <-time.After(50 * time.Millisecond):
		}
	}
}

// probe reaches the frontend, matching, history and the Web UI in turn.
func (s *Server) probe(ctx context.Context) error {
	conn, err := connect.Dial(ctx, connect.Options{HostPort: s.Address})
	if err != nil {
		return err
	}
	defer conn.Close()
	if _, err := conn.Client.DescribeTaskQueue(ctx, conn.TaskQueue, enumspb.TASK_QUEUE_TYPE_WORKFLOW); err != nil {
		return err
	}
	_, err = conn.Client.DescribeWorkflow(ctx, "readiness-probe", "")
	if _, absent := errors.AsType[*serviceerror.NotFound](err); err != nil && !absent {
		return err
	}
	return dialUI(ctx, s.ports.ui.address())
}

// Stop shuts the server down and frees the data folder.
func (s *Server) Stop() error {
	s.log.stopping.Store(true)
	s.stopWatching()
	s.watching.Wait()
	var err error
	if s.temporal != nil {
		err = errors.Join(s.ui.stop(), s.temporal.Stop(), s.folder.checkpoint(context.Background(), whenStopped))
	}
	s.ports.free()
	return errors.Join(err, s.folder.close())
}
