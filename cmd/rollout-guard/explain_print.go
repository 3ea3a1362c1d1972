package main

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/rollout-guard/rollout-guard/analysis"
	"github.com/rollout-guard/rollout-guard/analysis/explain"
	"github.com/rollout-guard/rollout-guard/analysis/safetext"
)

// These limit the text output only.
const maxGroups, maxMessagesPerCause = 12, 5

func printExplanation(out io.Writer, r *explain.Report, now time.Time) {
	printVerdict(out, r.Verdict, now)
	if r.Now != nil {
		printField(out, "Now:", map[explain.Answer]string{explain.Yes: "mended: ", explain.No: "not mended: "}[r.Now.Gone]+safetext.Sanitize(r.Now.Text))
	}
	p := r.Placement
	if p == nil {
		p = &explain.Placement{}
		if r.Verdict.Status == analysis.OK && !r.Verdict.IsAborted() {
			fmt.Fprintln(out, "\nNo new pod is waiting for a node.")
		}
	} else {
		printGroups(out, p)
	}
	var unmatched []string
	for _, u := range p.Unmatched {
		if len(u.Values) == 0 {
			unmatched = append(unmatched, u.Rule+" (no node has that key)")
		} else {
			unmatched = append(unmatched, fmt.Sprintf("%s (nodes have %s)", u.Rule, strings.Join(u.Values, ", ")))
		}
	}
	printList(out, "Matches no node", unmatched)
	printList(out, "Whichever the node", p.Holds)
	for _, candidate := range p.Nearest {
		printCandidate(out, candidate)
	}
	if changes := r.Verdict.Changes; len(changes) > 1 {
		lines := make([]string, len(changes))
		for i, c := range changes {
			lines[i] = c.InContext()
		}
		printList(out, "The release changes", lines)
	}
	printList(out, "The VerticalPodAutoscaler recommends", r.Recommendations)
	printList(out, "Autoscalers", r.Autoscalers)
	printList(out, "Notes", p.Notes)
	printList(out, "Not checked", p.Unchecked)
	printList(out, "Could not read", r.Unread)
}

func printGroups(out io.Writer, p *explain.Placement) {
	switch pod := safetext.Sanitize(p.Pod); p.Fits {
	case explain.Yes:
		fmt.Fprintf(out, "\nPod %s %s on %d of %d nodes:\n", pod, colorize(out, analysis.OK, "fits"), p.Open, p.Nodes)
	case explain.Unknown:
		fmt.Fprintf(out, "\nPod %s %s on %d of %d nodes:\n", pod, colorize(out, analysis.Waiting, "is not ruled out"), p.Open, p.Nodes)
	default:
		fmt.Fprintf(out, "\nPod %s %s of %d nodes:\n", pod, colorize(out, analysis.Stalled, "fits none"), p.Nodes)
	}
	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	for _, g := range p.Groups[:min(len(p.Groups), maxGroups)] {
		nodes := safetext.Sanitize(g.Label())
		if g.IsFeasible() {
			fmt.Fprintf(table, "  %s\tnothing found against it\n", nodes)
		}
		for _, reason := range g.Reasons {
			fmt.Fprintf(table, "  %s\t%s\n", nodes, reason.Text)
			nodes = ""
		}
	}
	_ = table.Flush() // write errors are ignored, as for Fprintf
	if rest := len(p.Groups) - maxGroups; rest > 0 {
		fmt.Fprintf(out, "  and %d groups that are further away\n", rest)
	}
}

func printCandidate(out io.Writer, c explain.Candidate) {
	fmt.Fprintf(out, "\nTo fit on %s:\n", safetext.Sanitize(c.Node))
	for i, change := range c.Changes {
		fmt.Fprintf(out, "  %d. %s\n", i+1, safetext.Sanitize(change.Text))
	}
	used := func(amount string) string {
		if amount == "" {
			return ""
		}
		return ", " + amount + " in use"
	}
	for _, b := range c.Balances {
		fmt.Fprintf(out, "  %s: %s of %s requested%s\n", safetext.Sanitize(string(b.Resource)), b.Requested, b.Allocatable, used(b.Used))
		for _, pod := range b.Largest {
			fmt.Fprintf(out, "    %s by %s%s\n", pod.Requested, safetext.Sanitize(pod.Namespace+"/"+pod.Name), used(pod.Used))
		}
	}
}

func printList(out io.Writer, title string, lines []string) {
	if len(lines) > 0 {
		fmt.Fprintf(out, "\n%s:\n", title)
	}
	for _, line := range lines {
		fmt.Fprintf(out, "  %s\n", safetext.Sanitize(line))
	}
}

func printSummary(out io.Writer, causes []explain.CauseSummary) {
	if len(causes) == 0 {
		fmt.Fprintln(out, "No pod is stuck.")
	}
	for i, stuck := range causes {
		if i > 0 {
			fmt.Fprintln(out)
		}
		fmt.Fprintf(out, "%s: %d stuck\n", colorize(out, stuck.Groups[0].Status, string(stuck.Cause)), stuck.Pods)
		for _, group := range stuck.Groups[:min(len(stuck.Groups), maxMessagesPerCause)] {
			fmt.Fprintf(out, "  %s\n    %s\n    Fix: %s\n", safetext.Sanitize(safetext.JoinList(group.Pods, "and")), group.Message, group.Remedy)
		}
		if more := len(stuck.Groups) - maxMessagesPerCause; more > 0 {
			fmt.Fprintf(out, "  and %d other messages; -o json has them all\n", more)
		}
	}
}
