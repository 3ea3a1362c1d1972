// Package change compares two pod templates, and describes their differences.
package change

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/analysis/safetext"
)

// Change is one difference. Its JSON form is part of the verdict.
type Change struct {
	// Field is a path such as "containers[web].image".
	Field string `json:"field"`
	// From and To are absent if the field is, or if its value may be confidential.
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
	Text string `json:"text"`
}

// Diff lists the fields that differ, by path.
func Diff(from, to model.Template) (changes []Change) {
	for _, path := range sets.List(sets.KeySet(from).Union(sets.KeySet(to))) {
		before, had := from[path]
		after, has := to[path]
		if had == has && before == after {
			continue
		}
		c, name := Change{Field: path, From: displayValue(before), To: displayValue(after)}, describePath(path)
		switch {
		case c.From != "" && c.To != "":
			c.Text = fmt.Sprintf("%s %s → %s", name, c.From, c.To)
		case had && has:
			c.Text = name + " changed"
		case has:
			c.Text = appendValue(path, name, c.To) + " added"
		default:
			c.Text = appendValue(path, name, c.From) + " removed"
		}
		changes = append(changes, c)
	}
	return changes
}

// Summarize drops the fields of an item that was added or removed as a whole.
func Summarize(changes []Change) []Change {
	var items []string
	for _, c := range changes {
		if item, is := strings.CutSuffix(c.Field, "].name"); is {
			items = append(items, item+"].")
		}
	}
	return model.Filter(changes, func(c Change) bool {
		return !slices.ContainsFunc(items, func(item string) bool { return strings.HasPrefix(c.Field, item) && c.Field != item+"name" })
	})
}

// Describe joins the first few changes for a message.
func Describe(changes []Change) string {
	var texts []string
	for _, c := range Summarize(changes) {
		texts = append(texts, c.Text)
	}
	return safetext.JoinList(slices.Compact(texts), "and")
}

func displayValue(value string) string {
	if strings.HasPrefix(value, model.Hidden) {
		return ""
	}
	return safetext.SanitizeExcerpt(value)
}

func appendValue(path, name, value string) string {
	if value == "" || strings.HasSuffix(path, "].name") {
		return name
	}
	return name + " " + value
}

// pathRewrites shorten a path to the field's common name. They are applied in order.
var pathRewrites = []struct {
	path *regexp.Regexp
	name string
}{
	{regexp.MustCompile(`^containers\[([^\]]*)\]\.name$`), "container $1"},
	{regexp.MustCompile(`^initContainers\[([^\]]*)\]\.name$`), "init container $1"},
	{regexp.MustCompile(`^(initC|c)ontainers\[[^\]]*\]\.`), ""},
	{regexp.MustCompile(`^env\[([^\]]*)\]\.(name|value)$`), "env $1"},
	{regexp.MustCompile(`^env\[([^\]]*)\]\.valueFrom\.`), "env $1 "},
	{regexp.MustCompile(`^resources\.(request|limit)s\.(.*)`), "$2 $1"},
	{regexp.MustCompile(`^cpu `), "CPU "},
	{regexp.MustCompile(`^(\w+)Probe\.(httpGet\.|tcpSocket\.|exec\.)?`), "$1 probe "},
	{regexp.MustCompile(`^(volume|label|annotation)s[.\[](.*?)(\]\.name)?$`), "$1 $2"},
	{regexp.MustCompile(`^(volume [^\]]*)\]\.`), "$1 "},
	{regexp.MustCompile(`^nodeSelector\.`), "nodeSelector "},
	{regexp.MustCompile(`\.(required|preferred)DuringSchedulingIgnoredDuringExecution.*\.(\w+)(\[\d+\])?$`), " $1 $2"},
	{regexp.MustCompile(`^affinity\.`), ""},
}

func describePath(path string) string {
	for _, row := range pathRewrites {
		path = row.path.ReplaceAllString(path, row.name)
	}
	return safetext.SanitizeExcerpt(path)
}

// InContext returns Text, prefixed with the name of its container.
func (c Change) InContext() string {
	return strings.TrimPrefix(model.ContainerOf(c.Field)+": "+c.Text, ": ")
}
