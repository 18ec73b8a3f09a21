package simulator

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

// FaultKind is what a fault does.
type FaultKind string

// The kinds of fault.
const (
	Error       FaultKind = "error"       // answers Status (500) and does nothing
	Refuse      FaultKind = "refuse"      // answers an enable, or the given operation, with a lasting 400
	Down        FaultKind = "down"        // a cloud, region or cluster answers as it does when unreachable
	Delay       FaultKind = "delay"       // waits before acting; if the client hangs up, nothing happens
	SlowReply   FaultKind = "slowReply"   // acts, then waits before answering
	LostReply   FaultKind = "lostReply"   // a write takes effect, then answers as Error does
	LateWrite   FaultKind = "lateWrite"   // a write is answered Status (504), and takes effect Delay later
	Dropped     FaultKind = "dropped"     // a write is accepted and has no effect
	BadVersion  FaultKind = "badVersion"  // an enable or update ends Critical
	SlowChange  FaultKind = "slowChange"  // a change takes Delay longer
	StaleHealth FaultKind = "staleHealth" // the old health shows for Delay
)

// Format is how a fault's error is sent. The default is the cloud's own JSON.
type Format string

// The other formats.
const (
	HTML Format = "html" // a proxy's page, by default a 502
	Text Format = "text"
	Cut  Format = "cut" // the connection closes with no answer
)

// Fault makes matching requests go wrong until it is cleared, spent or over. Empty fields match anything,
// except that IAM is only hit by OpToken and Down.
type Fault struct {
	Kind FaultKind `yaml:"kind"`

	Cloud     string `yaml:"cloud"`
	Region    string `yaml:"region"`
	Cluster   string `yaml:"cluster"`   // name or ID
	Operation string `yaml:"operation"` // an Op constant, AnyRead or AnyWrite
	Route     string `yaml:"route"`     // part of a key of Counts.ByRoute
	Addon     string `yaml:"addon"`     // these three match writes only
	Version   string `yaml:"version"`
	Pool      string `yaml:"pool"`

	Skip        int           `yaml:"skip"` // matches to let through first
	Times       int           `yaml:"times"`
	For         time.Duration `yaml:"for"`
	Probability float64       `yaml:"probability"` // drawn from the world's seed; 0 means always

	Status     int           `yaml:"status"`
	Code       string        `yaml:"code"` // the cloud's error code, or for BadVersion IBM's health code
	Message    string        `yaml:"message"`
	Format     Format        `yaml:"format"`
	RetryAfter time.Duration `yaml:"retryAfter"`
	Delay      time.Duration `yaml:"delay"`
}

type armedFault struct {
	Fault
	id      int
	ends    time.Time
	matched int
	struck  int
}

var (
	timedKinds = []FaultKind{Delay, SlowReply, LateWrite, SlowChange, StaleHealth}
	faultKinds = slices.Concat([]FaultKind{Error, Refuse, Down, LostReply, Dropped, BadVersion}, timedKinds, checkFaults)
	operations = []string{
		AnyRead, AnyWrite, OpEnable, OpUpdate, OpDisable, OpPool, OpNode, OpToken, OpSearch, OpRegions, OpClusters,
		OpCluster, OpCatalog, OpAddons, OpValues, OpOperations, OpPools, OpNodes, OpSettings,
		OpAccess, OpKubernetes, OpQuery,
	}
)

// Inject arms a fault and returns its ID. One that could never strike is refused, so that a typing
// mistake does not pass for a test survived.
func (s *Simulator) Inject(f Fault) (int, error) {
	s.lock()
	defer s.mu.Unlock()
	if err := s.checkFault(f); err != nil {
		return 0, fmt.Errorf("fault: %w", err)
	}
	if f.Kind == Refuse {
		f.Operation, f.Status = cmp.Or(f.Operation, OpEnable), cmp.Or(f.Status, http.StatusBadRequest)
	}
	if f.Kind == LateWrite {
		f.Status = cmp.Or(f.Status, http.StatusGatewayTimeout)
	}
	armed := &armedFault{Fault: f, id: s.nextSerial(), ends: s.now().Add(f.For)}
	s.faults = append(s.faults, armed)
	return armed.id, nil
}

// MustInject is Inject for tests: it panics on a bad fault.
func (s *Simulator) MustInject(f Fault) int {
	id, err := s.Inject(f)
	if err != nil {
		panic(err)
	}
	return id
}

func (s *Simulator) checkFault(f Fault) error {
	switch {
	case !slices.Contains(faultKinds, f.Kind):
		return fmt.Errorf("kind %q is not one of %v", f.Kind, faultKinds)
	case f.Operation != "" && !slices.Contains(operations, f.Operation):
		return fmt.Errorf("operation %q is not one of %v", f.Operation, operations)
	case !slices.Contains([]Format{"", HTML, Text, Cut}, f.Format):
		return fmt.Errorf("format %q is not html, text or cut", f.Format)
	case f.Cluster != "" && s.byID[f.Cluster] == nil && s.byName[f.Cluster] == nil:
		return fmt.Errorf("there is no cluster %q", f.Cluster)
	case slices.Contains(timedKinds, f.Kind) && f.Delay <= 0:
		return fmt.Errorf("%s needs a delay", f.Kind)
	case f.Probability < 0 || f.Probability > 1 || f.Times < 0 || f.Skip < 0 || f.For < 0:
		return errors.New("probability must be from 0 to 1, and times, skip and for cannot be negative")
	case f.Cloud != "" && s.clouds[f.Cloud] == nil:
		return s.checkCloud(f.Cloud)
	}
	return checkStatus(f.Status)
}

// Clear removes the faults with those IDs, or all of them. What they did stays done.
func (s *Simulator) Clear(ids ...int) {
	s.lock()
	defer s.mu.Unlock()
	s.faults = slices.DeleteFunc(s.faults, func(f *armedFault) bool { return len(ids) == 0 || slices.Contains(ids, f.id) })
}

// strike spends the first fault of these kinds that matches one write, or with nil the whole call.
func (s *Simulator) strike(c *call, only *Write, kinds ...FaultKind) *Fault {
	writes := c.writes
	if only != nil {
		writes = []*Write{only}
	}
	s.faults = slices.DeleteFunc(s.faults, func(f *armedFault) bool {
		return (f.Times > 0 && f.struck >= f.Times) || (f.For > 0 && c.now.After(f.ends))
	})
	for _, f := range s.faults {
		if !slices.Contains(kinds, f.Kind) || !f.matchesPlace(c) || !f.matchesWork(c, writes) {
			continue
		}
		if f.matched++; f.matched <= f.Skip || (f.Probability > 0 && s.dice.Float64() >= f.Probability) {
			continue
		}
		f.struck++
		s.counts.ByFault[string(f.Kind)]++
		for _, w := range writes {
			w.Fault = f.Kind
		}
		return &f.Fault
	}
	return nil
}

func (s *Simulator) dropped(c *call, w *Write) bool { return s.strike(c, w, Dropped) != nil }

func (f *Fault) matchesPlace(c *call) bool {
	var cl Cluster
	if c.cluster != nil {
		cl = c.cluster.Cluster
	}
	// Rancher itself still answers for a cluster whose agent is away.
	if f.Kind == Down && f.Cluster != "" && c.api.cloud == CloudRancher && !strings.HasPrefix(c.URL.Path, "/k8s/") {
		return false
	}
	return unsetOr(f.Cloud, c.api.cloud) && unsetOr(f.Cluster, cl.Name, cl.ID) && strings.Contains(c.Pattern, f.Route) &&
		(f.Region == "" || strings.EqualFold(f.Region, cmp.Or(cl.Region, c.query("region"))))
}

func (f *Fault) matchesWork(c *call, writes []*Write) bool {
	if c.operation == OpToken {
		return f.Operation == OpToken || (f.Kind == Down && f.Operation == "")
	}
	if len(writes) == 0 {
		return f.Addon+f.Version+f.Pool == "" && unsetOr(f.Operation, c.operation, AnyRead)
	}
	return slices.ContainsFunc(writes, func(w *Write) bool {
		// A fault meant for "the next change" is not spent on the CRDs that go ahead of it.
		return (!w.Companion || f.Addon != "") && unsetOr(f.Operation, w.Operation, AnyWrite) &&
			unsetOr(f.Addon, w.Addon) && unsetOr(f.Version, w.Version) && unsetOr(f.Pool, w.Pool)
	})
}

func unsetOr(wanted string, actual ...string) bool {
	return wanted == "" || slices.Contains(actual, wanted)
}

func (f Fault) reply(c *call) reply {
	if f.Kind == Down {
		f.Status, f.Format = cmp.Or(f.Status, c.api.downStatus), cmp.Or(f.Format, c.api.downFormat)
	}
	if f.Format == HTML {
		f.Status = cmp.Or(f.Status, http.StatusBadGateway)
	}
	status := cmp.Or(f.Status, http.StatusInternalServerError)
	message := cmp.Or(f.Message, "Simulated fault: "+http.StatusText(status)+".")
	var r reply
	switch f.Format {
	case Cut:
		return reply{}
	case HTML:
		page := fmt.Sprintf("<html>\r\n<head><title>%d</title></head>\r\n<body><h1>%s</h1></body>\r\n</html>\r\n", status, http.StatusText(status))
		r = reply{status: status, contentType: "text/html", body: []byte(page)}
	case Text:
		r = textReply(status, message)
	default:
		r = c.api.failure(status, f.Code, message)
	}
	r.retryAfter = f.RetryAfter
	return r
}
