// Package safetext redacts, sanitizes and truncates text from the cluster for output.
package safetext

import (
	"regexp"
	"strings"
	"unicode"
)

const (
	maxEvidenceBytes = 2000
	maxQuoteBytes    = 240
	ellipsis         = " … "
)

// Sanitize returns text as one line of bounded length, without credentials or control characters.
func Sanitize(text string) string {
	return truncateMiddle(ReplaceNonGraphic(Redact(text)), maxEvidenceBytes)
}

// SanitizeExcerpt is Sanitize with a lower limit, for text that is embedded in a message.
func SanitizeExcerpt(text string) string { return truncateMiddle(Sanitize(text), maxQuoteBytes) }

// SanitizeLines is Sanitize for a program's output. It returns the last maxCount lines, with their indentation.
func SanitizeLines(text string, maxCount int) (lines []string) {
	const maxLine = 400
	for line := range strings.Lines(Redact(strings.TrimRight(text, "\r\n"))) {
		indent := min(8, len(line)-len(strings.TrimLeft(line, " \t")))
		lines = append(lines, strings.Repeat(" ", indent)+truncateMiddle(ReplaceNonGraphic(ansiColor.ReplaceAllString(line, "")), maxLine))
	}
	return lines[max(0, len(lines)-maxCount):]
}

var ansiColor = regexp.MustCompile(`\x1b\[[\d;]*m`)

// ReplaceNonGraphic replaces the non-graphic characters of text with spaces, and trims it.
func ReplaceNonGraphic(text string) string {
	return strings.TrimSpace(strings.Map(func(c rune) rune {
		if unicode.IsGraphic(c) {
			return c
		}
		return ' '
	}, text))
}

// truncateMiddle keeps the end of text, where a wrapped error has its cause.
func truncateMiddle(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit/2]+ellipsis+text[len(text)-limit/2:], "")
}

// JoinList joins the first three items with commas and conjunction.
func JoinList(items []string, conjunction string) string {
	const maxCount = 3
	if len(items) > maxCount {
		items = append(items[:maxCount:maxCount], "others")
	}
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:len(items)-1], ", ") + " " + conjunction + " " + items[len(items)-1]
}

var unsafeShellCharacter = regexp.MustCompile(`[^\w.:/=-]`)

// SanitizeShellWord replaces the characters of name that are unsafe in a shell. A valid Kubernetes name is unchanged.
func SanitizeShellWord(name string) string { return unsafeShellCharacter.ReplaceAllString(name, "_") }
