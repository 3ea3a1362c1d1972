package server

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"k8s.io/utils/clock"
	"k8s.io/utils/lru"
)

// Listener limits. No request has a body, and the largest header is a bearer token.
const (
	maxHeaderBytes  = 16 << 10
	readTimeout     = 5 * time.Second
	writeTimeout    = 30 * time.Second
	idleTimeout     = 2 * time.Minute
	shutdownTimeout = 5 * time.Second
	// MaxConnections is the limit of open connections per listener.
	MaxConnections = 1000
)

// Serve serves handler on listener until ctx is cancelled, then waits up to shutdownTimeout for active requests.
func Serve(ctx context.Context, listener net.Listener, handler http.Handler, log *slog.Logger) error {
	server := &http.Server{
		Handler: handler, MaxHeaderBytes: maxHeaderBytes,
		ReadHeaderTimeout: readTimeout, ReadTimeout: readTimeout, WriteTimeout: writeTimeout, IdleTimeout: idleTimeout,
		ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelWarn), ConnState: newConnectionLimiter(MaxConnections),
	}
	serveErr := make(chan error, 1)
	go func() { serveErr <- server.Serve(listener) }()
	select {
	case err := <-serveErr:
		return err
	case <-ctx.Done():
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownTimeout)
	defer cancel()
	if err := server.Shutdown(ctx); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return server.Close()
}

// newConnectionLimiter returns a ConnState hook that closes the least recently used connection above limit.
// Rejecting the new connection instead would let idle clients block the web metric.
func newConnectionLimiter(limit int) func(net.Conn, http.ConnState) {
	// Closing a TLS connection writes an alert, which can block.
	isPublic := lru.NewWithEvictionFunc(limit, func(conn lru.Key, _ any) { go conn.(net.Conn).Close() })
	return func(conn net.Conn, state http.ConnState) {
		if state == http.StateClosed {
			isPublic.Remove(conn)
		} else {
			isPublic.Add(conn, nil)
		}
	}
}

const certificateReloadInterval = 10 * time.Second

// WithTLS wraps listener in TLS. It reloads certFile and keyFile every
// certificateReloadInterval, and keeps the previous pair if the reload fails.
func WithTLS(listener net.Listener, certFile, keyFile string, now clock.PassiveClock) (net.Listener, error) {
	certificate, err := tls.LoadX509KeyPair(certFile, keyFile)
	if err != nil {
		return nil, fmt.Errorf("cannot load the TLS certificate: %w", err)
	}
	var mu sync.Mutex
	current, loaded := &certificate, now.Now()
	return tls.NewListener(listener, &tls.Config{
		MinVersion: tls.VersionTLS12,
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
			mu.Lock()
			defer mu.Unlock()
			if now.Since(loaded) >= certificateReloadInterval {
				if renewed, err := tls.LoadX509KeyPair(certFile, keyFile); err == nil {
					current = &renewed
				}
				loaded = now.Now()
			}
			return current, nil
		},
	}), nil
}
