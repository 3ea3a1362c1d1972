package process

import (
	"context"
	"errors"
	"math/rand/v2"
	"net"
	"strconv"
	"sync"
)

// Loopback is the only address that the harness listens on.
const Loopback = "127.0.0.1"

// The range is below the kernel's ephemeral ports, so no outgoing connection takes a port while its
// program starts or restarts.
const firstPort, portCount = 20000, 12000

var allocatedAddresses sync.Map

// AllocateAddress returns an unused loopback host:port. It never returns the same address twice.
func AllocateAddress(ctx context.Context) (string, error) {
	for range 100 {
		address := net.JoinHostPort(Loopback, strconv.Itoa(firstPort+rand.IntN(portCount)))
		if _, allocated := allocatedAddresses.LoadOrStore(address, true); allocated {
			continue
		}
		if listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address); err == nil {
			return address, listener.Close()
		}
	}
	return "", errors.New("found no free port on " + Loopback)
}
