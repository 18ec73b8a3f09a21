package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"
	"go.uber.org/zap"
)

func (s *Service) statusHandler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(s.metrics.registry, promhttp.HandlerOpts{}))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		switch {
		case !s.polling.Load():
			http.Error(w, "not taking work: connecting to Temporal, or stopping", http.StatusServiceUnavailable)
		case !s.reachable.Load():
			http.Error(w, "Temporal does not answer", http.StatusServiceUnavailable)
		case s.diskFull.Load():
			http.Error(w, "the data folder takes no more data: free space on its disk", http.StatusServiceUnavailable)
		default:
			fmt.Fprintln(w, "ok")
		}
	})
	return mux
}

// serve answers on address until the service is closed.
func (s *Service) serve(ctx context.Context, flag, address string, handler http.Handler) (*net.TCPAddr, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%s takes a free host:port, such as 127.0.0.1:9090: %w", flag, err)
	}
	server := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute}
	s.servers = append(s.servers, server)
	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			s.log.Error("Stopped listening", zap.String("flag", flag), zap.Error(err))
		}
	}()
	s.log.Info("Listening", zap.String("flag", flag), zap.Stringer("address", listener.Addr()))
	return listener.Addr().(*net.TCPAddr), nil
}

// onLoopback reads ":8081" as loopback, not as every interface.
func onLoopback(address string) string {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return address
	}
	return net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port)
}

// parseOrigins cuts addresses, as copied from a browser, down to what it sends as Origin.
func parseOrigins(addresses []string) ([]string, error) {
	origins := make([]string, len(addresses))
	for i, address := range addresses {
		parsed, ok := parseWebURL(address)
		if !ok {
			return nil, fmt.Errorf("--codec-origin takes the Web UI's address, such as http://localhost:8233, not %q", address)
		}
		origins[i] = parsed.Scheme + "://" + strings.ToLower(parsed.Host)
	}
	return origins, nil
}

func parseWebURL(text string) (*url.URL, bool) {
	parsed, err := url.Parse(text)
	return parsed, err == nil && parsed.Hostname() != "" && (parsed.Scheme == "http" || parsed.Scheme == "https")
}

// Probe asks the worker that listens on address whether it is ready.
func Probe(ctx context.Context, address string) error {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+onLoopback(address)+"/readyz", nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		reason, _ := io.ReadAll(io.LimitReader(response.Body, 200))
		return fmt.Errorf("not ready: %q", strings.TrimSpace(string(reason)))
	}
	return nil
}
