package model

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestEachFormatHasItsQueue(t *testing.T) {
	for queue, format := range map[string]int{"refit": 1, "refit@format-2": 2, "refit@format-3": 3} {
		assert.Equal(t, format, QueueFormat(queue))
		assert.Equal(t, queue, FormatQueue("refit", format))
		assert.Equal(t, "refit@format-3", CurrentQueue(queue))
		assert.Equal(t, "refit@ibm/default", AccountQueue(queue, "ibm", ""))
	}
}
