package store

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
)

// heldDescribes has no guardrails workflow at first, and fails every later read.
type heldDescribes struct {
	client.Client
	begun   atomic.Int64
	release chan struct{}
}

func (c *heldDescribes) DescribeWorkflowExecution(context.Context, string, string) (*workflowservice.DescribeWorkflowExecutionResponse, error) {
	if c.begun.Add(1) > 1 {
		return nil, serviceerror.NewUnavailable("down")
	}
	<-c.release
	return nil, serviceerror.NewNotFound("no such workflow")
}

func TestAskersShareOnlyAReadThatBeganAfterTheyAsked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var reader GuardrailReader
		var askers sync.WaitGroup
		temporal := &heldDescribes{release: make(chan struct{})}
		askers.Go(func() {
			_, err := reader.Read(t.Context(), temporal, nil)
			assert.NoError(t, err, "a workflow that never existed holds no rules")
		})
		synctest.Wait()
		for range 50 {
			askers.Go(func() {
				_, err := reader.Read(t.Context(), temporal, nil)
				assert.ErrorContains(t, err, "down")
			})
		}
		time.Sleep(time.Second)
		close(temporal.release)
		askers.Wait()
		assert.EqualValues(t, 2, temporal.begun.Load())
	})
}
