package embedded

import (
	"time"

	enumspb "go.temporal.io/api/enums/v1"
	"go.temporal.io/server/common/authorization"
	"go.temporal.io/server/common/cluster"
	"go.temporal.io/server/common/config"
	"go.temporal.io/server/common/dynamicconfig"
	"go.temporal.io/server/common/log"
	"go.temporal.io/server/common/membership/static"
	"go.temporal.io/server/common/metrics"
	"go.temporal.io/server/common/primitives"
	sqliteschema "go.temporal.io/server/schema/sqlite"
	"go.temporal.io/server/temporal"
	"go.uber.org/zap"
)

const (
	// The database remembers these two, so they can never change.
	clusterName   = "active"
	historyShards = 1

	namespace = "default"
	storeName = "sqlite"
)

// createNamespace leaves an existing namespace as it is.
func createNamespace(database *config.SQL, keywords []string) error {
	attributes := map[string]enumspb.IndexedValueType{}
	for _, name := range keywords {
		attributes[name] = enumspb.INDEXED_VALUE_TYPE_KEYWORD
	}
	settings, err := sqliteschema.NewNamespaceConfig(clusterName, namespace, false, attributes)
	if err != nil {
		return err
	}
	return sqliteschema.CreateNamespaces(database, settings)
}

func newTemporal(database *config.SQL, p *ports, logger *zap.Logger) (temporal.Server, error) {
	settings := serverConfig(database, p.frontend.address())
	// With gossip instead of static hosts, a restart waits for the members of the previous run.
	hosts := map[primitives.ServiceName]static.Hosts{}
	for name, at := range map[primitives.ServiceName]port{
		primitives.FrontendService: p.frontend,
		primitives.HistoryService:  p.history,
		primitives.MatchingService: p.matching,
		primitives.WorkerService:   p.worker,
	} {
		hosts[name] = static.SingleLocalHost(at.address())
		settings.Services[string(name)] = config.Service{RPC: config.RPC{GRPCPort: at.number, BindOnIP: loopback}}
	}
	free(p.frontend, p.history, p.matching, p.worker)
	return temporal.NewServer(
		temporal.WithConfig(settings),
		temporal.ForServices(temporal.DefaultServices),
		temporal.WithStaticHosts(hosts),
		temporal.WithDynamicConfigClient(tuning()),
		temporal.WithLogger(log.NewZapLogger(logger)),
		temporal.WithCustomMetricsHandler(metrics.NoopMetricsHandler),
		temporal.WithAuthorizer(authorization.NewNoopAuthorizer()),
	)
}

func serverConfig(database *config.SQL, frontend string) *config.Config {
	return &config.Config{
		Global: config.Global{Membership: config.Membership{BroadcastAddress: loopback}},
		Persistence: config.Persistence{
			DefaultStore:     storeName,
			VisibilityStore:  storeName,
			NumHistoryShards: historyShards,
			DataStores:       map[string]config.DataStore{storeName: {SQL: database}},
		},
		ClusterMetadata: &cluster.Config{
			FailoverVersionIncrement: 10,
			MasterClusterName:        clusterName,
			CurrentClusterName:       clusterName,
			ClusterInformation: map[string]cluster.ClusterInformation{
				clusterName: {Enabled: true, InitialFailoverVersion: 1, RPCAddress: frontend},
			},
		},
		Services:     map[string]config.Service{},
		PublicClient: config.PublicClient{HostPort: frontend},
	}
}

// tuning fits the server to a rollout of 10,000 clusters on a small machine.
func tuning() dynamicconfig.StaticClient {
	const unlimited = 100_000 // requests a second; SQLite is the limit long before
	return dynamicconfig.StaticClient{
		// One partition keeps priorities exact, and nothing needs forwarding.
		dynamicconfig.MatchingNumTaskqueueReadPartitions.Key():  1,
		dynamicconfig.MatchingNumTaskqueueWritePartitions.Key(): 1,
		dynamicconfig.MatchingUseNewMatcher.Key():               true,

		// One shard writes one thing at a time, so more goroutines would only queue ahead of the workers' replies.
		dynamicconfig.TransferProcessorSchedulerWorkerCount.Key():    16,
		dynamicconfig.TimerProcessorSchedulerWorkerCount.Key():       8,
		dynamicconfig.VisibilityProcessorSchedulerWorkerCount.Key():  4,
		dynamicconfig.MemoryTimerProcessorSchedulerWorkerCount.Key(): 4,

		// Each look for due timers is two queries, by default 20 times a second.
		dynamicconfig.TimerProcessorMaxPollRPS.Key(): 8,
		// Every new task scans those that are done and not yet dropped. At 30 s, that is a tenth of a long rollout's CPU.
		dynamicconfig.TimerProcessorUpdateAckInterval.Key():      5 * time.Second,
		dynamicconfig.TransferProcessorUpdateAckInterval.Key():   2 * time.Second,
		dynamicconfig.VisibilityProcessorUpdateAckInterval.Key(): 2 * time.Second,

		// As many runs as the worker keeps. More would hold closed ones, for the collector to scan.
		dynamicconfig.HistoryCacheHostLevelMaxSize.Key(): 2048,
		dynamicconfig.EventsCacheMaxSizeBytes.Key():      16 << 20,

		dynamicconfig.FrontendRPS.Key():                                  unlimited,
		dynamicconfig.FrontendMaxNamespaceRPSPerInstance.Key():           unlimited,
		dynamicconfig.FrontendMaxNamespaceVisibilityRPSPerInstance.Key(): unlimited,
		dynamicconfig.HistoryRPS.Key():                                   unlimited,
		dynamicconfig.MatchingRPS.Key():                                  unlimited,

		// It walks every event, for a feature that Refit does not use.
		dynamicconfig.ExternalPayloadsEnabled.Key(): false,
		// Events pass between the services as they are stored, and are decoded once.
		dynamicconfig.SendRawHistoryBetweenInternalServices.Key(): true,
		dynamicconfig.SendRawHistoryBytesToMatchingService.Key():  true,
		// A rollout hears from up to 500 clusters during one task. At the default of 100, that task fails and the run is replayed.
		dynamicconfig.MaximumBufferedEventsBatch.Key(): 2000,

		dynamicconfig.EnableServerVersionCheck.Key():      false, // it calls Temporal's own servers
		dynamicconfig.TaskQueueScannerEnabled.Key():       false,
		dynamicconfig.HistoryScannerEnabled.Key():         false,
		dynamicconfig.EnableParentClosePolicyWorker.Key(): false,
	}
}
