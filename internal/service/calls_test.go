package service

import (
	"context"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"go.temporal.io/api/workflowservice/v1"
	"google.golang.org/grpc"
)

func TestSignalsTakeTurnsForTwoSecondsAtMost(t *testing.T) {
	signal, describe := &workflowservice.SignalWorkflowExecutionRequest{}, &workflowservice.DescribeWorkflowExecutionRequest{}
	for name, c := range map[string]struct {
		request any
		latency time.Duration
		sentAt  []float64 // seconds
	}{
		"signals":       {signal, 500 * time.Millisecond, []float64{0, 0, 0.5, 0.5, 1}},
		"a slow server": {signal, time.Minute, []float64{0, 0, 2, 2, 2}},
		"other calls":   {describe, 500 * time.Millisecond, []float64{0, 0, 0, 0, 0}},
	} {
		synctest.Test(t, func(t *testing.T) {
			intercept, began, sentAt := signalsInTurn(), time.Now(), make([]float64, len(c.sentAt))
			var calls sync.WaitGroup
			for i := range sentAt {
				server := func(context.Context, string, any, any, *grpc.ClientConn, ...grpc.CallOption) error {
					sentAt[i] = time.Since(began).Seconds()
					time.Sleep(c.latency)
					return assert.AnError
				}
				calls.Go(func() { assert.ErrorIs(t, intercept(t.Context(), "", c.request, nil, nil, server), assert.AnError) })
			}
			calls.Wait()
			slices.Sort(sentAt)
			assert.Equal(t, c.sentAt, sentAt, name)
		})
	}
}
