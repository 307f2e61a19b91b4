package report

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// Markdown returns the tables, padded so that they read as well in a terminal.
func (r *Report) Markdown() string {
	var text strings.Builder
	if r.Scale != "full" {
		fmt.Fprintf(&text, "**A %s run, at reduced sizes. The targets are set for a full one.**\n\n", r.Scale)
	}
	if r.Profiled {
		text.WriteString("**Berth's processes were being profiled, which slows them.**\n\n")
	}
	fmt.Fprintf(&text, "Measured on %s in %s: %s.\nEach figure is the median of its repeats, with the least and the most.\n",
		r.Start.Format(time.DateOnly), time.Duration(r.Seconds)*time.Second, r.Machine)
	if len(r.Rows) > 0 {
		lines := [][]string{{"Measure", "Berth", "Baseline", "Its figure", "Ratio", "Target", "Met"}}
		for _, row := range r.Rows {
			lines = append(lines, row.cells())
		}
		writeTable(&text, lines)
	}
	if len(r.Curves) > 0 {
		writeTable(&text, curveCells(r.Curves))
	}
	return text.String()
}

func (r *Row) cells() []string {
	unit, berth, target, met := " "+r.Unit, "no figure", "", ""
	if !r.Berth.empty() {
		berth = r.Berth.format(unit)
	}
	targetUnit := unit
	if r.Against != "" {
		targetUnit = "×"
	}
	switch {
	case r.Target.AtLeast != 0:
		target = fmt.Sprint("≥ ", r.Target.AtLeast, targetUnit)
	case r.Target.AtMost != 0:
		target = fmt.Sprint("≤ ", r.Target.AtMost, targetUnit)
	}
	if r.Met != nil {
		met = map[bool]string{true: "yes", false: "**no**"}[*r.Met]
	}
	return []string{r.Measure, berth, r.Against, r.Baseline.format(unit), r.Ratio.format("×"), target, met}
}

func curveCells(curves []Curve) [][]string {
	lines := [][]string{{"Clients"}}
	for _, point := range curves[0].Points {
		lines = append(lines, []string{strconv.Itoa(point.Clients)})
	}
	for _, curve := range curves {
		lines[0] = append(lines[0], curve.Name)
		for i, point := range curve.Points {
			lines[i+1] = append(lines[i+1], point.Rate.format(" /s"))
		}
	}
	return lines
}

func writeTable(text *strings.Builder, lines [][]string) {
	widths := make([]int, len(lines[0]))
	for _, line := range lines {
		for i, cell := range line {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	text.WriteString("\n")
	for n, line := range lines {
		for i, cell := range line {
			fmt.Fprintf(text, "| %-*s ", widths[i], cell)
		}
		text.WriteString("|\n")
		if n == 0 {
			for _, width := range widths {
				text.WriteString("|" + strings.Repeat("-", width+2))
			}
			text.WriteString("|\n")
		}
	}
}

func (s Spread) format(unit string) string {
	switch len(s.Samples) {
	case 0:
		return ""
	case 1:
		return number(s.Median) + unit
	default:
		return fmt.Sprintf("%s%s (%s–%s)", number(s.Median), unit, number(s.Min), number(s.Max))
	}
}

// number keeps three significant digits, and every digit before the point.
func number(x float64) string {
	if x == 0 {
		return "0"
	}
	if x < 999.5 {
		return strconv.FormatFloat(x, 'f', max(0, 2-int(math.Floor(math.Log10(x)))), 64)
	}
	return Count(int(math.Round(x)))
}

// Count writes a number with commas between its thousands.
func Count(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", Count(n/1000), n%1000)
}
