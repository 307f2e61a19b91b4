package output

import (
	"encoding/csv"
	"io"
	"strings"
	"unicode"
)

// CSV is a format for the commands that have [TakesCSV] among their annotations.
const CSV Format = "csv"

// TakesCSV annotates a command that can print a list as [CSV].
const TakesCSV = "takes-csv"

func writeCSV[T any](w io.Writer, rows []T, columns []Column[T]) error {
	records := make([][]string, len(rows)+1)
	for _, column := range columns {
		records[0] = append(records[0], column.Title)
		for i, row := range rows {
			records[i+1] = append(records[i+1], inert(column.Cell(row)))
		}
	}
	return csv.NewWriter(w).WriteAll(records)
}

// inert returns a cell as one line that a spreadsheet takes for text. Where the list separator
// is a semicolon, a spreadsheet starts a cell after each of those too, whatever the quotes say.
func inert(cell string) string {
	parts := strings.Split(Line(cell), ";")
	for i, part := range parts {
		if start := strings.TrimLeftFunc(part, func(r rune) bool { return unicode.IsSpace(r) || r == '"' }); strings.IndexAny(start, "=+-@＝＋－＠") == 0 {
			parts[i] = "'" + part
		}
	}
	return strings.Join(parts, ";")
}
