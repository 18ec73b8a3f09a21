package text

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestACSVCellIsNeverAFormula(t *testing.T) {
	for cell, want := range map[string]string{
		"": "", "shop": "shop", "a=b": "a=b", "two\nlines": "two lines",
		"=1+1": "'=1+1", "+1": "'+1", "-1": "'-1", "@SUM(A1)": "'@SUM(A1)", "\t=1": "' =1", "＝1": "'＝1",
	} {
		assert.Equal(t, want, CSVCell(cell))
	}
}
