// Package simulator holds stateful, strict stand-ins for the APIs of IBM Cloud, Civo and Rancher.
//
// It imports no provider or model, so a client's wrong JSON tag cannot agree with itself.
// Nothing runs in the background: state is worked out from timestamps when it is read.
// The maps and slices in what it returns are shared snapshots, to be read and not changed.
package simulator

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"time"
)

// PlantedKey is the Helm value that holds a secret in every Rancher app of a World.
const PlantedKey = "adminPassword"

const (
	plantedKubeconfig   = "planted-civo-kubeconfig-5d1c"
	plantedNodePassword = "planted-civo-node-password-83be"
	plantedStatsToken   = "planted-civo-stats-token-0a47"
	plantedAppPassword  = "planted-civo-app-password-c962"
	plantedHelmValue    = "planted-helm-password-7f3a"
)

// Simulator serves all three clouds and its own controls. It is safe for concurrent use.
type Simulator struct {
	mux   *http.ServeMux
	world World // options only; clusters and catalogs live in clouds

	mu       sync.Mutex
	skipped  time.Duration
	dice     *rand.Rand
	clouds   map[string]*cloud
	byID     map[string]*cluster
	byName   map[string][]*cluster
	machines map[string]machine
	tokens   map[string]time.Time // IAM token → expiry
	admitted []time.Time          // IBM's rate window
	faults   []*armedFault
	late     []lateWrite // soonest first
	serial   int
	log      []*Write
	counts   Counts
	inside   readLog
}

type cloud struct {
	clusters []*cluster
	groups   map[string][]*cluster // what one listing covers: IBM's kind, Civo's region
	catalog  []Release
}

// New builds a simulator, or says what is wrong with the world.
func New(world World) (*Simulator, error) {
	if err := world.check(); err != nil {
		return nil, err
	}
	world.IBM.APIKey = cmp.Or(world.IBM.APIKey, "planted-ibm-api-key-41e9")
	world.IBM.CRToken = cmp.Or(world.IBM.CRToken, "planted-ibm-cr-token-b208")
	world.IBM.ProfileID = cmp.Or(world.IBM.ProfileID, "Profile-simulated")
	world.Civo.Token = cmp.Or(world.Civo.Token, "planted-civo-token-96d4")
	world.Rancher.Token = cmp.Or(world.Rancher.Token, "token-sim01:planted-rancher-token-2c7b")
	s := &Simulator{
		mux:      http.NewServeMux(),
		world:    world,
		dice:     rand.New(rand.NewPCG(world.Seed, 0)),
		clouds:   map[string]*cloud{},
		byID:     map[string]*cluster{},
		byName:   map[string][]*cluster{},
		machines: map[string]machine{},
		tokens:   map[string]time.Time{},
		counts:   newCounts(),
	}
	rancherClusters := world.Rancher.Clusters
	if !slices.ContainsFunc(rancherClusters, func(c Cluster) bool { return c.Name == localCluster }) {
		rancherClusters = append(slices.Clip(rancherClusters), Cluster{Name: localCluster})
	}
	err := errors.Join(
		s.addCloud(CloudIBM, world.IBM.Catalog, world.IBM.Clusters),
		s.addCloud(CloudCivo, world.Civo.Catalog, world.Civo.Clusters),
		s.addCloud(CloudRancher, world.Rancher.Catalog, rancherClusters),
	)
	if err != nil {
		return nil, err
	}
	s.routeIBM()
	s.routeCivo()
	s.routeRancher()
	s.routeInside()
	s.routeControl()
	return s, nil
}

func (w World) check() error {
	t := w.Timings
	if min(t.Latency, t.Upgrade, t.UpgradeMax, t.Removal, t.StaleHealth, t.PoolLag, w.IBM.TokenLifetime) < 0 {
		return errors.New("a duration is negative")
	}
	if t.UpgradeMax != 0 && t.UpgradeMax < t.Upgrade {
		return errors.New("timings: upgradeMax is less than upgrade")
	}
	if min(w.IBM.RateLimit, w.IBM.PageSize, w.Civo.PageSize, w.Rancher.PageSize) < 0 {
		return errors.New("a rateLimit or pageSize is negative")
	}
	return errors.Join(checkStatus(w.IBM.PatchStatus), checkStatus(w.IBM.DependencyStatus))
}

func checkStatus(status int) error {
	if status != 0 && (status < 200 || status > 599) {
		return fmt.Errorf("%d is not an HTTP status", status)
	}
	return nil
}

func (s *Simulator) addCloud(name string, catalog []Release, clusters []Cluster) error {
	s.clouds[name] = &cloud{groups: map[string][]*cluster{}}
	var errs []error
	for _, release := range catalog {
		errs = append(errs, s.Publish(name, release))
	}
	for _, spec := range clusters {
		errs = append(errs, s.AddCluster(name, spec))
	}
	return errors.Join(errs...)
}

// T is the part of testing.TB that Start needs.
type T interface {
	Fatal(args ...any)
	Cleanup(func())
}

// Start serves a world on loopback until the test ends, and returns its base URL too.
func Start(t T, world World) (*Simulator, string) {
	s, err := New(world)
	if err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(s)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return s, server.URL
}

func (s *Simulator) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.mux.ServeHTTP(w, r) }

// Env returns the variables that point Refit at a simulator served at baseURL. Those that could
// bring in a real credential are empty, and so is the credential of a cloud that the world leaves out.
func (s *Simulator) Env(baseURL string) map[string]string {
	w := s.world
	ifUsed := func(secret string, catalog []Release, clusters []Cluster) string {
		if len(catalog)+len(clusters) == 0 {
			return ""
		}
		return secret
	}
	return map[string]string{
		"IBMCLOUD_API_KEY":          ifUsed(w.IBM.APIKey, w.IBM.Catalog, w.IBM.Clusters),
		"IC_API_KEY":                "",
		"IBMCLOUD_IAM_PROFILE_ID":   "",
		"IBMCLOUD_CR_TOKEN":         "",
		"IBMCLOUD_CS_API_ENDPOINT":  baseURL + containersPrefix,
		"IBMCLOUD_IAM_API_ENDPOINT": baseURL,
		"IBMCLOUD_GS_API_ENDPOINT":  baseURL,
		"CIVO_TOKEN":                ifUsed(w.Civo.Token, w.Civo.Catalog, w.Civo.Clusters),
		"CIVO_API_URL":              baseURL,
		"CIVO_REGION":               "",
		"RANCHER_TOKEN_KEY":         ifUsed(w.Rancher.Token, w.Rancher.Catalog, w.Rancher.Clusters),
		"RANCHER_URL":               baseURL,
	}
}

// Environ is Env as sorted KEY=value entries, for exec.Cmd.
func (s *Simulator) Environ(baseURL string) []string {
	var entries []string
	for key, value := range s.Env(baseURL) {
		entries = append(entries, key+"="+value)
	}
	slices.Sort(entries)
	return entries
}

// Secrets lists every credential and planted secret. Each IAM token holds one of them.
func (s *Simulator) Secrets() []string {
	return []string{
		s.world.IBM.APIKey, s.world.IBM.CRToken, s.world.Civo.Token, rancherSecretKey(s.world.Rancher.Token),
		plantedAccessToken, plantedRefreshToken,
		plantedKubeconfig, plantedNodePassword, plantedStatsToken, plantedAppPassword, plantedHelmValue,
	}
}

// Advance moves the simulator's clock forward, so that a test need not sleep.
func (s *Simulator) Advance(d time.Duration) {
	s.lock()
	defer s.mu.Unlock()
	s.skipped += max(d, 0)
}

// Now is the time on the simulator's clock, which the log uses.
func (s *Simulator) Now() time.Time {
	s.lock()
	defer s.mu.Unlock()
	return s.now()
}

func (s *Simulator) now() time.Time { return time.Now().Add(s.skipped) }

func (s *Simulator) nextSerial() int {
	s.serial++
	return s.serial
}
