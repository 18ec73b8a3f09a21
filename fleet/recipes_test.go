package fleet_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheDocumentedChecksAreValid(t *testing.T) {
	page, err := os.ReadFile("../docs/checks.md")
	require.NoError(t, err)
	var files []string
	for _, block := range regexp.MustCompile("(?s)```yaml\n((?:version|checks):.*?)```").FindAllStringSubmatch(string(page), -1) {
		file := block[1]
		if strings.HasPrefix(file, "checks:") {
			file = head + "- provider: ibm\n  select: {names: [a]}\n  " + strings.ReplaceAll(file, "\n", "\n  ")
		}
		files = append(files, file)
	}
	for _, cell := range regexp.MustCompile("\\| `([^`]*self\\.[^`]*)` \\|").FindAllStringSubmatch(string(page), -1) {
		files = append(files, withObjects(`kind: Pod, expect: "`+cell[1]+`"`))
	}
	require.Len(t, files, 6)
	for _, file := range files {
		_, err := read(file)
		assert.NoError(t, err)
		assert.NoError(t, schemaError(t, file))
	}
}
