package report

import (
	"fmt"
	"html"
	"math"
	"strings"
)

// The plot's area within the picture, in pixels.
const (
	plotLeft, plotRight = 70.0, 690.0
	plotTop, plotBottom = 60.0, 350.0
)

// colours can be told apart with any common kind of colour blindness.
var colours = []string{"#0072b2", "#d55e00", "#009e73", "#cc79a7"}

// Plot draws curves over the same numbers of clients as SVG: a line through the
// medians, and a bar from the least to the most at each point.
func Plot(curves []Curve) string {
	var highest float64
	for _, curve := range curves {
		for _, point := range curve.Points {
			highest = max(highest, point.Rate.Max)
		}
	}
	step, steps := axis(highest)
	ticks := curves[0].Points
	doublings := max(1, math.Log2(float64(ticks[len(ticks)-1].Clients)))
	x := func(clients int) float64 {
		return plotLeft + (plotRight-plotLeft)*math.Log2(float64(clients))/doublings
	}
	y := func(rate float64) float64 { return plotBottom - (plotBottom-plotTop)*rate/float64(step*steps) }

	var svg strings.Builder
	draw := func(format string, args ...any) { fmt.Fprintf(&svg, format+"\n", args...) }
	draw(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 720 400" role="img" font-family="sans-serif" font-size="13">`)
	draw(`<title>Writes a second against the number of clients</title><rect width="720" height="400" fill="white"/>`)
	draw(`<text x="12" y="40">Writes a second</text><text x="380" y="390" text-anchor="middle">Clients</text>`)
	for i := range steps + 1 {
		at := y(float64(i * step))
		draw(`<path d="M%g %.1fH%g" stroke="#ddd"/>`, plotLeft, at, plotRight)
		draw(`<text x="%g" y="%.1f" text-anchor="end">%s</text>`, plotLeft-10, at+4, Count(i*step))
	}
	for _, tick := range ticks {
		draw(`<text x="%.1f" y="%g" text-anchor="middle">%d</text>`, x(tick.Clients), plotBottom+20, tick.Clients)
	}
	for i, curve := range curves {
		colour, line := colours[i%len(colours)], ""
		for _, point := range curve.Points {
			at, rate := x(point.Clients), point.Rate
			line += fmt.Sprintf("%.1f,%.1f ", at, y(rate.Median))
			draw(`<path d="M%.1f %.1fV%.1f" stroke="%s"/>`, at, y(rate.Min), y(rate.Max), colour)
			draw(`<circle cx="%.1f" cy="%.1f" r="3" fill="%s"/>`, at, y(rate.Median), colour)
		}
		draw(`<polyline points="%s" fill="none" stroke="%s" stroke-width="2"/>`, line, colour)
		draw(`<text x="%d" y="22" fill="%s">● %s</text>`, 150+180*i, colour, html.EscapeString(curve.Name))
	}
	draw(`</svg>`)
	return svg.String()
}

// axis returns a round step, and how many of them (at most 6) reach a value.
func axis(highest float64) (step, steps int) {
	for power := 1; ; power *= 10 {
		for _, digit := range []int{1, 2, 5} {
			if steps := int(math.Ceil(highest / float64(digit*power))); steps <= 6 {
				return digit * power, max(steps, 1)
			}
		}
	}
}
