package main

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"golang.org/x/term"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/rollout-guard/rollout-guard/analysis"
	"github.com/rollout-guard/rollout-guard/analysis/change"
	"github.com/rollout-guard/rollout-guard/analysis/message"
	"github.com/rollout-guard/rollout-guard/analysis/safetext"
	"github.com/rollout-guard/rollout-guard/guard/snapshot"
)

type format string

const (
	formatText format = "text"
	formatWide format = "wide"
	formatJSON format = "json"
	formatYAML format = "yaml"
)

// printAs prints a value as JSON or YAML.
func printAs[T any](f format, out io.Writer, value T) error {
	text, err := json.Marshal(value, snapshot.JSONOptions, jsontext.WithIndent("  "))
	text = append(text, '\n')
	if f == formatYAML {
		text, err = snapshot.MarshalYAML(value)
	}
	if err == nil {
		_, err = out.Write(text)
	}
	return err
}

// printResult prints value with printText if f is formatText, and otherwise with printAs.
func printResult[T any](f format, out io.Writer, value T, printText func(io.Writer, T)) error {
	if f != formatText {
		return printAs(f, out, value)
	}
	printText(out, value)
	return nil
}

func isTerminal(out io.Writer) bool {
	f, isFile := out.(*os.File)
	return isFile && term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb"
}

// colorCodes have equal length, so that table columns stay aligned.
var colorCodes = map[analysis.Status]string{analysis.Stalled: "31", analysis.Waiting: "33", analysis.OK: "32"}

// colorize wraps text in the color of status if out is a terminal and NO_COLOR is unset.
func colorize(out io.Writer, status analysis.Status, text string) string {
	if !isTerminal(out) || os.Getenv("NO_COLOR") != "" {
		return text
	}
	return "\x1b[" + cmp.Or(colorCodes[status], "39") + "m" + text + "\x1b[0m"
}

func printVerdict(out io.Writer, v analysis.Verdict, now time.Time) {
	fmt.Fprintf(out, "%s is %s", safetext.Sanitize(v.String()), formatHeadline(out, v))
	switch {
	case v.IsAborted():
		fmt.Fprintf(out, " (revision %d)", v.Revision)
	case v.Pods == nil || v.Pods.Desired == 0:
	case v.Revision == 0:
		fmt.Fprintf(out, " (%d of %d pods ready)", v.Pods.Ready, v.Pods.Desired)
	default:
		fmt.Fprintf(out, " (revision %d, %d of %d new pods ready)", v.Revision, v.Pods.Ready, v.Pods.Desired)
	}
	fmt.Fprintln(out)
	line := func(label, text string) { printField(out, label, text) }
	if v.Cause == "" {
		line("Why:", v.Message)
	} else {
		printCause(out, v)
		line("Outlook:", describeOutlook(v, now))
	}
	line("Abort:", v.DescribeAbort(now))
	line("Changed:", change.Describe(v.Changes))
	for i, f := range v.Findings {
		if i == 0 {
			line("Evidence:", f.Evidence)
		} else {
			line("Also:", fmt.Sprintf("%s (%s): %s", f.Cause, f.Outlook, f.Evidence))
		}
	}
	line("Not seen:", strings.Join(v.Unseen, ", "))
	for _, warning := range v.Warnings {
		line("Warning:", warning)
	}
}

func formatHeadline(out io.Writer, v analysis.Verdict) string {
	if v.IsAborted() {
		v.Status = analysis.Stalled
	}
	return colorize(out, v.Status, v.Headline())
}

func printCause(out io.Writer, v analysis.Verdict) {
	if v.Cause != "" {
		printField(out, "Cause:", fmt.Sprintf("%s: %s", v.Cause, v.Message))
		remedy := v.Remedy()
		if v.IsAborted() {
			remedy = message.RewriteAfterAbort(remedy, v.Ref)
		}
		printField(out, "Fix:", remedy)
	}
}

func printField(out io.Writer, label, text string) {
	if text != "" {
		fmt.Fprintf(out, "  %-9s %s\n", label, text)
	}
}

func printUnread(out io.Writer, unread []string) {
	if len(unread) > 0 {
		fmt.Fprintln(out, "Could not read:", safetext.Sanitize(strings.Join(unread, ", ")))
	}
}

func describeOutlook(v analysis.Verdict, now time.Time) string {
	switch {
	case v.Outlook == "":
		return ""
	case v.StallsAt.IsZero():
		return fmt.Sprintf("%s; this never stalls an update", v.Outlook)
	case v.Status == analysis.Stalled:
		return fmt.Sprintf("%s; began %s ago, stalled %s ago", v.Outlook, formatElapsed(v.Since, now), formatElapsed(v.StallsAt, now))
	default:
		return fmt.Sprintf("%s; began %s ago, %s", v.Outlook, formatElapsed(v.Since, now), formatCountdown(v, now))
	}
}

func formatCountdown(v analysis.Verdict, now time.Time) string {
	latest := "stalls in " + formatElapsed(now, v.StallsAt)
	switch {
	case v.EarliestStallAt.IsZero():
		return latest
	case v.EarliestStallAt.After(now):
		return fmt.Sprintf("%s, or as soon as %s if an attempt fails", latest, formatElapsed(now, v.EarliestStallAt))
	default:
		return latest + ", or at the next attempt that fails"
	}
}

func formatElapsed(from, to time.Time) string { return duration.HumanDuration(max(0, to.Sub(from))) }
