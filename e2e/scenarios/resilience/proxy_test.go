package resilience

import (
	"net"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rollout-guard/rollout-guard/e2e/harness/process"
)

// proxy is a TCP proxy that injects network failures for one client.
type proxy struct {
	address string

	mu          sync.Mutex
	changed     *sync.Cond
	target      string
	isPaused    bool
	connections []*proxiedConn
}

// proxiedConn is one connection through the proxy.
type proxiedConn struct {
	client, server net.Conn
	// isBlackholed drops all data, and does not forward a close.
	isBlackholed bool
}

func newProxy(t *testing.T, target string) *proxy {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", net.JoinHostPort(process.Loopback, "0"))
	require.NoError(t, err)
	p := &proxy{address: listener.Addr().String(), target: target}
	p.changed = sync.NewCond(&p.mu)
	t.Cleanup(func() {
		_ = listener.Close()
		p.closeConnections()
		p.resume()
	})
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			p.connect(t, client)
		}
	}()
	return p
}

// pause delays all traffic, and keeps the connections open.
func (p *proxy) pause() { p.update(func() { p.isPaused = true }) }

// resume forwards the delayed traffic.
func (p *proxy) resume() { p.update(func() { p.isPaused = false }) }

// setTarget changes the destination of new connections.
func (p *proxy) setTarget(target string) { p.update(func() { p.target = target }) }

// blackholeConnections permanently drops the traffic of the open connections, as a firewall that lost their state does.
func (p *proxy) blackholeConnections() {
	p.forEachConnection(func(l *proxiedConn) { l.isBlackholed = true })
}

// closeConnections closes the open connections.
func (p *proxy) closeConnections() {
	p.forEachConnection(func(l *proxiedConn) {
		_ = l.client.Close()
		_ = l.server.Close()
	})
}

func (p *proxy) forEachConnection(do func(*proxiedConn)) {
	p.update(func() {
		for _, l := range p.connections {
			do(l)
		}
	})
}

func (p *proxy) update(do func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	do()
	p.changed.Broadcast()
}

func (p *proxy) connect(t *testing.T, client net.Conn) {
	p.update(func() {
		server, err := new(net.Dialer).DialContext(t.Context(), "tcp", p.target)
		if err != nil {
			_ = client.Close()
			return
		}
		l := &proxiedConn{client: client, server: server}
		p.connections = append(p.connections, l)
		go p.relay(l, client, server)
		go p.relay(l, server, client)
	})
}

func (p *proxy) relay(l *proxiedConn, from, to net.Conn) {
	buffer := make([]byte, 32<<10)
	for {
		n, err := from.Read(buffer)
		if !p.waitUntilForwarding(l) {
			return
		}
		if err == nil {
			_, err = to.Write(buffer[:n])
		}
		if err != nil {
			_ = to.Close()
			return
		}
	}
}

// waitUntilForwarding blocks while p is paused, and reports whether l still forwards traffic.
func (p *proxy) waitUntilForwarding(l *proxiedConn) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.isPaused {
		p.changed.Wait()
	}
	return !l.isBlackholed
}
