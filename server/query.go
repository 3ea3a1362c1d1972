package server

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/rollout-guard/rollout-guard/analysis"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/server/page"
)

// queryParser validates query parameters and records the first error.
type queryParser struct {
	values url.Values
	err    error
}

func newQueryParser(raw string) *queryParser {
	values, err := url.ParseQuery(raw)
	if err != nil {
		// The error of url.ParseQuery does not name the parameter, so parse each pair.
		for pair := range strings.SplitSeq(raw, "&") {
			if _, pairErr := url.ParseQuery(pair); pairErr != nil {
				parameter, _, _ := strings.Cut(pair, "=")
				return &queryParser{values, fmt.Errorf("parameter %.40s is malformed: %w", parameter, pairErr)}
			}
		}
	}
	return &queryParser{values, err}
}

func (q *queryParser) recordError(err error) { q.err = cmp.Or(q.err, err) }

func (q *queryParser) readName(parameter string) string {
	return q.readString(parameter, isInvalidNameRune, "lower-case letters, digits, dashes and dots")
}

// readString returns "" for an absent parameter. alphabet describes the valid characters in the error message.
func (q *queryParser) readString(parameter string, isInvalid func(rune) bool, alphabet string) string {
	value := q.values.Get(parameter)
	switch {
	case len(q.values[parameter]) > 1:
		q.recordError(fmt.Errorf("parameter %s is given more than once", parameter))
	case len(value) > validation.DNS1123SubdomainMaxLength || strings.ContainsFunc(value, isInvalid):
		q.recordError(fmt.Errorf("parameter %s must be at most %d %s", parameter, validation.DNS1123SubdomainMaxLength, alphabet))
	}
	return value
}

func isInvalidNameRune(c rune) bool {
	return (c < 'a' || c > 'z') && (c < '0' || c > '9') && c != '-' && c != '.'
}

func isInvalidHashRune(c rune) bool { return isInvalidNameRune(c) && (c < 'A' || c > 'Z') }

// parseVerdictQuery reads the workload's name from the parameter that is its kind in lower case.
func parseVerdictQuery(raw string, kinds []model.Kind) (ref model.Ref, hash string, err error) {
	q, nameCount := newQueryParser(raw), 0
	ref.Namespace, hash = q.readName("namespace"), q.readString("hash", isInvalidHashRune, "letters, digits, dashes and dots")
	if ref.Namespace == "" {
		q.recordError(errors.New("parameter namespace is required"))
	}
	parameters := make([]string, len(kinds))
	for i, kind := range kinds {
		parameters[i] = strings.ToLower(string(kind))
		if name := q.readName(parameters[i]); name != "" {
			ref.Kind, ref.Name, nameCount = kind, name, nameCount+1
		}
	}
	if nameCount != 1 {
		q.recordError(fmt.Errorf("give exactly one of the parameters %s", strings.Join(parameters, ", ")))
	}
	return ref, hash, q.err
}

func parseVerdictsQuery(raw string) (namespace string, status analysis.Status, err error) {
	q := newQueryParser(raw)
	namespace, status = q.readName("namespace"), analysis.Status(q.readName("status"))
	if status != "" && !slices.Contains(analysis.Statuses, status) {
		q.recordError(errors.New("parameter status must be ok, waiting, stalled or unknown"))
	}
	return namespace, status, q.err
}

func parsePageQuery(raw string, kinds []model.Kind) (parsed page.Query, err error) {
	q := newQueryParser(raw)
	parsed.Namespace, parsed.Name, parsed.State = q.readName("namespace"), q.readName("name"), q.readName("status")
	parsed.Kind, parsed.Search = model.Kind(q.values.Get("kind")), q.readString("q", unicode.IsControl, "printable characters")
	view := q.readName("view")
	switch parsed.History = view == "history"; {
	case view != "" && !parsed.History:
		q.recordError(errors.New("parameter view must be history"))
	case parsed.Kind != "" && !slices.Contains(kinds, parsed.Kind):
		q.recordError(fmt.Errorf("parameter kind must be one of %v", kinds))
	case parsed.State != "" && !slices.Contains(page.States, parsed.State):
		q.recordError(fmt.Errorf("parameter status must be one of %v", page.States))
	}
	return parsed, q.err
}
