package detection

import (
	_ "embed"
	"fmt"
	"io"
	"math"
	"text/template"
	"time"
)

//go:embed chart.svg.tmpl
var chartSource string

var chartTemplate = template.Must(template.New("chart").Parse(chartSource))

// The plot's bounds in pixels, and the range of its time axis.
const (
	plotLeft, plotRight      = 64, 736
	plotTop, plotBottom      = 84, 324
	minPlotTime, maxPlotTime = 10 * time.Second, 800 * time.Second
)

type chart struct {
	Left, Right, Top, Bottom        int
	TransientCount, PersistentCount int
	Times, Counts, Deadlines        []point

	Hopeless, Doubtful, Native, Tuned, Timer point
}

// point is a plot position and the values that it represents.
type point struct {
	X, Y        int
	Seconds     string
	FalseAborts int
}

// WriteChart writes an SVG plot of time to abort against false aborts.
func (r *Results) WriteChart(out io.Writer) error {
	a := r.buildApproaches()
	c := chart{Left: plotLeft, Right: plotRight, Top: plotTop, Bottom: plotBottom, TransientCount: len(a.native.filterByClass(transient)), PersistentCount: len(a.native.filterPersistent())}
	toPoint := func(a approach, trials []*trial) point {
		return c.computePoint(a.computeMedianAbortTime(trials), len(a.filterAborted(a.filterByClass(transient))))
	}

	// The web metric is the default abort method, and the slower of the guard's two.
	c.Hopeless, c.Doubtful = toPoint(a.metric, a.metric.filterByClass(hopeless)), toPoint(a.metric, a.metric.filterByClass(doubtful))
	c.Native, c.Tuned = toPoint(a.native, a.native.filterPersistent()), toPoint(a.tuned, a.tuned.filterPersistent())
	c.Timer = toPoint(a.timer, filterTrials(a.timer.filterPersistent(), func(tr *trial) bool { return tr.computeTimerExpiry() != never }))
	for d := minPlotTime + time.Second; d <= r.Deadline; d += max(time.Second, (d / 40).Truncate(time.Second)) {
		deadline := r.buildDeadlineApproach(d)
		c.Deadlines = append(c.Deadlines, toPoint(deadline, deadline.filterPersistent()))
	}
	c.Deadlines = append(c.Deadlines, c.Native)
	for _, s := range []int{10, 30, 60, 120, 300, 600} {
		c.Times = append(c.Times, c.computePoint(seconds(s), 0))
	}
	for count := 0; count <= c.TransientCount; count += 20 {
		c.Counts = append(c.Counts, c.computePoint(minPlotTime, count))
	}
	return chartTemplate.Execute(out, c)
}

func (c chart) computePoint(after time.Duration, falseAborts int) point {
	xFraction := math.Log(float64(min(after, maxPlotTime))/float64(minPlotTime)) / math.Log(float64(maxPlotTime)/float64(minPlotTime))
	return point{
		X: plotLeft + int(xFraction*(plotRight-plotLeft)), Y: plotBottom - falseAborts*(plotBottom-plotTop)/c.TransientCount,
		Seconds: fmt.Sprintf("%.0f s", after.Seconds()), FalseAborts: falseAborts,
	}
}
