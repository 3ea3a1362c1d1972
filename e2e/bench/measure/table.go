package measure

import (
	"fmt"
	"strings"
	"time"
)

// Table is a report that prints as Markdown, for docs/performance.md.
type Table struct {
	Title  string
	Header []string
	rows   [][]string
}

// AddRow appends a row.
func (t *Table) AddRow(label string, cells ...string) {
	t.rows = append(t.rows, append([]string{label}, cells...))
}

func (t *Table) String() string {
	var out strings.Builder
	fmt.Fprintf(&out, "### %s\n\n| %s |\n|%s\n", t.Title, strings.Join(t.Header, " | "), strings.Repeat("---|", len(t.Header)))
	for _, row := range t.rows {
		fmt.Fprintf(&out, "| %s |\n", strings.Join(row, " | "))
	}
	return out.String()
}

// FormatDuration formats d with two or three significant digits.
func FormatDuration(d time.Duration) string {
	switch size := d.Abs(); {
	case size < time.Millisecond:
		return fmt.Sprintf("%d µs", d.Microseconds())
	case size < 10*time.Millisecond:
		return fmt.Sprintf("%.1f ms", d.Seconds()*1000)
	case size < time.Second:
		return fmt.Sprintf("%d ms", d.Milliseconds())
	case size < 30*time.Second:
		return fmt.Sprintf("%.1f s", d.Seconds())
	}
	return fmt.Sprintf("%.0f s", d.Seconds())
}

// FormatCount formats n as an integer with thousands separators.
func FormatCount[N int | float64](n N) string {
	digits := fmt.Sprintf("%.0f", float64(n))
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// FormatPercent formats fraction as a percentage.
func FormatPercent(fraction float64) string { return fmt.Sprintf("%.0f%%", 100*fraction) }
