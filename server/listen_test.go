package server_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/util/cert"
	clocktesting "k8s.io/utils/clock/testing"

	"github.com/rollout-guard/rollout-guard/server"
)

func TestRenewedCertificateIsReloaded(t *testing.T) {
	certFile, keyFile := filepath.Join(t.TempDir(), "tls.crt"), filepath.Join(t.TempDir(), "tls.key")
	issueCertificate := func() *x509.CertPool {
		certificate, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(certFile, certificate, 0o600))
		require.NoError(t, os.WriteFile(keyFile, key, 0o600))
		roots, err := cert.NewPoolFromBytes(certificate)
		require.NoError(t, err)
		return roots
	}
	first, clock := issueCertificate(), clocktesting.NewFakeClock(time.Now())
	plain, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	listener, err := server.WithTLS(plain, certFile, keyFile, clock)
	require.NoError(t, err)
	ctx, stop := context.WithCancel(t.Context())
	stopped := make(chan error)
	go func() { stopped <- server.Serve(ctx, listener, http.NotFoundHandler(), slog.New(slog.DiscardHandler)) }()
	isTrusted := func(roots *x509.CertPool) bool {
		dialer := tls.Dialer{Config: &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}}
		connection, err := dialer.DialContext(ctx, "tcp", plain.Addr().String())
		return err == nil && connection.Close() == nil
	}

	require.NoError(t, os.WriteFile(keyFile, nil, 0o600))
	clock.Step(time.Minute)
	assert.True(t, isTrusted(first), "an invalid key pair is ignored")
	second := issueCertificate()
	clock.Step(time.Minute)
	assert.True(t, isTrusted(second))
	assert.False(t, isTrusted(first))
	stop()
	assert.NoError(t, <-stopped)
}

func TestConnectionLimitEvictsLeastRecentlyUsed(t *testing.T) {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	go func() { _ = server.Serve(t.Context(), listener, http.NotFoundHandler(), slog.New(slog.DiscardHandler)) }()
	sendRequest := func() net.Conn {
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", listener.Addr().String())
		require.NoError(t, err)
		t.Cleanup(func() { _ = conn.Close() })
		_, err = io.WriteString(conn, "GET / HTTP/1.1\r\nHost: localhost\r\n\r\n")
		require.NoError(t, err)
		_, err = conn.Read(make([]byte, 1))
		require.NoError(t, err, "the request gets a response")
		return conn
	}

	first, closed := sendRequest(), make(chan struct{})
	go func() { _, _ = io.ReadAll(first); close(closed) }()
	for connectionCount := 0; ; connectionCount++ {
		select {
		case <-closed:
			assert.GreaterOrEqual(t, connectionCount, server.MaxConnections)
			return
		default:
			require.Less(t, connectionCount, 8*server.MaxConnections, "the least recently used connection was not closed")
			sendRequest()
		}
	}
}
