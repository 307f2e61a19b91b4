package output

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestNoCellIsAFormula(t *testing.T) {
	for cell, want := range map[string]string{
		"Scaled to 3.":       "Scaled to 3.",
		"=1+1":               "'=1+1",
		"  @SUM(A1)":         "'  @SUM(A1)",
		"-2":                 "'-2",
		"＝1":                 "'＝1",
		`fine;"=1+1";+2;a=b`: `fine;'"=1+1";'+2;a=b`,
		"\t=1\r\n=2":         `\u0009=1\u000d\u000a=2`,
	} {
		require.Equal(t, want, inert(cell))
	}
}
