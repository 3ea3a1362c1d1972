package measure

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"strings"
	"time"

	"github.com/rollout-guard/rollout-guard/e2e/harness/guard"
)

// LogRecord is one line of the guard's log. The benchmarks read times from the log because a /verdict
// request can itself trigger an evaluation.
type LogRecord struct {
	Time     time.Time `json:"time"`
	Message  string    `json:"msg"`
	Workload string    `json:"workload"`
	Cause    string    `json:"cause"`
	StallsAt time.Time `json:"stallsAt"`
	// EvaluatedAt is when the watch cache first showed the stall. The record is logged later, after
	// confirmation.
	EvaluatedAt time.Time `json:"judgedAt"`
}

// The log messages for the stages of an abort.
const (
	MessageStalled   = "stalled"
	MessageConfirmed = "abort confirmed"
	MessageAborted   = "aborted"
)

// FindLogRecords returns the first record with message for each workload.
func FindLogRecords(g *guard.Guard, message string) map[string]LogRecord {
	records := map[string]LogRecord{}
	for line := range strings.Lines(g.ReadLog()) {
		var record LogRecord
		// slog does not deduplicate attribute keys.
		if json.Unmarshal([]byte(line), &record, jsontext.AllowDuplicateNames(true)) != nil || record.Message != message {
			continue
		}
		if _, seen := records[record.Workload]; !seen {
			records[record.Workload] = record
		}
	}
	return records
}

// Sleep waits for d, or until ctx is cancelled.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
