package scale

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

const connectionCount = 16

// generateLoad requests paths round-robin for duration and returns the number of responses. It writes
// directly to the sockets: it shares CPUs with the server, and http.Client's overhead would hide the
// difference between paths.
func generateLoad(ctx context.Context, url string, paths []string, duration time.Duration) (int, error) {
	address := strings.TrimPrefix(url, "http://")
	var sent atomic.Int64
	end := time.Now().Add(duration)
	clients, ctx := errgroup.WithContext(ctx)
	for range connectionCount {
		clients.Go(func() error {
			conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
			if err != nil {
				return err
			}
			defer conn.Close()
			if err := conn.SetDeadline(end.Add(time.Minute)); err != nil {
				return err
			}
			responses := bufio.NewReader(conn)
			for time.Now().Before(end) {
				path := paths[int(sent.Add(1))%len(paths)]
				if _, err := fmt.Fprintf(conn, "GET %s HTTP/1.1\r\nHost: %s\r\n\r\n", path, address); err != nil {
					return err
				}
				if err := discardResponse(responses); err != nil {
					return fmt.Errorf("%s: %w", path, err)
				}
			}
			return nil
		})
	}
	err := clients.Wait()
	return int(sent.Load()), err
}

func discardResponse(responses *bufio.Reader) error {
	response, err := http.ReadResponse(responses, nil)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("unexpected status %s", response.Status)
	}
	_, err = io.Copy(io.Discard, response.Body)
	return err
}
