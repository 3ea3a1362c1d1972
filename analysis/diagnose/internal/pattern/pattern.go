// Package pattern classifies cluster messages with tables of regular expressions.
package pattern

import (
	"regexp"
	"slices"
	"sync"

	"k8s.io/utils/lru"

	"github.com/rollout-guard/rollout-guard/analysis/model"
)

// Row is the classification of the messages that match one pattern.
type Row struct {
	Outlook model.Outlook
	Remedy  string

	pattern string
	subject model.Subject
}

// NewRow returns a row for pattern, which is case-insensitive and whose dot matches a newline. The pattern
// must not match an object's name: use a phrase, since names contain no spaces.
func NewRow(pattern string, outlook model.Outlook, remedy string) Row {
	return Row{Outlook: outlook, Remedy: remedy, pattern: "(?is)" + pattern}
}

// WithSubject sets the subject of the row's faults. The pattern's group "name", if any, sets subject.Name.
func (r Row) WithSubject(subject model.Subject) Row {
	r.subject = subject
	return r
}

// NewFault returns a fault of one pod with the row's outlook, remedy and subject.
func (r Row) NewFault(cause model.Cause, phase model.Phase, description, evidence string) model.Fault {
	return model.Fault{Cause: cause, Outlook: r.Outlook, Phase: phase, Pods: 1, Description: description, Evidence: evidence, Remedy: r.Remedy, Subject: r.subject}
}

// Table is an ordered list of rows. The first match wins.
type Table struct {
	rows []Row
	// patterns compiles the rows on first use: they are large, and a healthy cluster needs none.
	patterns func() []*regexp.Regexp
	// cache maps a message to its Row, because many pods have the same message.
	cache *lru.Cache
}

const maxCacheEntries = 256

// NewTable appends a hopeful row with fallbackRemedy, because an unrecognized message must not cause an early abort.
func NewTable(fallbackRemedy string, rows ...Row) Table {
	rows = append(rows, NewRow("", model.Hopeful, fallbackRemedy))
	return Table{rows: rows, cache: lru.New(maxCacheEntries), patterns: sync.OnceValue(func() (patterns []*regexp.Regexp) {
		for _, row := range rows {
			patterns = append(patterns, regexp.MustCompile(row.pattern))
		}
		return patterns
	})}
}

// Match returns the first row that matches message.
func (t Table) Match(message string) Row {
	if row, found := t.cache.Get(message); found {
		return row.(Row)
	}
	first := slices.IndexFunc(t.patterns(), func(pattern *regexp.Regexp) bool { return pattern.MatchString(message) })
	row, pattern := t.rows[first], t.patterns()[first]
	if i := pattern.SubexpIndex("name"); i >= 0 {
		row.subject.Name = pattern.FindStringSubmatch(message)[i]
	}
	t.cache.Add(message, row)
	return row
}
