package service

import (
	"context"
	"errors"
	"sync"
	"time"

	"go.temporal.io/sdk/worker"
)

const (
	// cachedWorkflows holds a rollout at a concurrency of 500 with a few changes in each cluster.
	cachedWorkflows = 2048
	cloudSlots      = 64
	// heartbeatGap is well inside the activities' heartbeat timeout, and bounds how late one hears of a cancellation.
	heartbeatGap = 3 * time.Second
	// stopTimeout lets running requests finish inside the 30 s that Kubernetes allows by default.
	stopTimeout = 20 * time.Second
)

var sizeCache = sync.OnceFunc(func() { worker.SetStickyWorkflowCacheSize(cachedWorkflows) })

func workflowOptions(pollers int, onFatal func(error)) worker.Options {
	return worker.Options{
		MaxConcurrentWorkflowTaskExecutionSize: 64,
		MaxConcurrentWorkflowTaskPollers:       pollers,
		MaxConcurrentActivityExecutionSize:     256,
		MaxConcurrentActivityTaskPollers:       max(pollers/4, 1),
		DeadlockDetectionTimeout:               10 * time.Second, // a busy machine stalls for longer than the default second
		MaxHeartbeatThrottleInterval:           heartbeatGap,
		WorkerStopTimeout:                      stopTimeout,
		OnFatalError:                           onFatal,
	}
}

func cloudOptions(pollers int, awaitRoom func(context.Context) error, onFatal func(error)) (worker.Options, error) {
	slots, slotsErr := worker.NewFixedSizeSlotSupplier(cloudSlots)
	fixed, tunerErr := worker.NewFixedSizeTuner(worker.FixedSizeTunerOptions{})
	return worker.Options{
		DisableWorkflowWorker:            true,
		MaxConcurrentActivityTaskPollers: pollers,
		Tuner:                            budgetedTuner{fixed, budgetedSlots{slots, awaitRoom}},
		MaxHeartbeatThrottleInterval:     heartbeatGap,
		WorkerStopTimeout:                stopTimeout,
		OnFatalError:                     onFatal,
	}, errors.Join(slotsErr, tunerErr)
}

type budgetedTuner struct {
	worker.WorkerTuner
	activities worker.SlotSupplier
}

func (t budgetedTuner) GetActivityTaskSlotSupplier() worker.SlotSupplier { return t.activities }

// budgetedSlots takes no task while the endpoint's request budget is spent. The backlog
// then waits on the server, in order of priority and with no attempt's timeout running.
type budgetedSlots struct {
	worker.SlotSupplier
	awaitRoom func(context.Context) error
}

func (b budgetedSlots) ReserveSlot(ctx context.Context, info worker.SlotReservationInfo) (*worker.SlotPermit, error) {
	if err := b.awaitRoom(ctx); err != nil {
		return nil, err
	}
	return b.SlotSupplier.ReserveSlot(ctx, info)
}

func (budgetedSlots) TryReserveSlot(worker.SlotReservationInfo) *worker.SlotPermit { return nil }
