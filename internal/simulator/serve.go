package simulator

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"
)

const maxBody = 4 << 20

// api is what the routes of one service share.
type api struct {
	cloud string
	// locate finds the cluster that a request is about, if any.
	locate func(*call) *cluster
	// throttle and admit return a refusal, or nil.
	throttle, admit func(*call) *reply
	failure         func(status int, code, message string) reply
	downStatus      int
	downFormat      Format
	// served, if set, is told each answer.
	served func(*call, reply)
}

// call is one request on its way through the simulator.
type call struct {
	*http.Request
	api       *api
	body      []byte
	now       time.Time
	operation string
	cluster   *cluster
	writes    []*Write
	malformed error
	// healthy and failing are as in a Read.
	healthy, failing bool
}

// reply with no status is a cut connection.
type reply struct {
	status      int
	contentType string
	body        []byte
	retryAfter  time.Duration
	location    string
}

// object is JSON of the clouds' own making.
type object = map[string]any

type handler func(*call) reply

func (s *Simulator) read(a *api, pattern, operation string, serve handler) {
	s.route(a, pattern, func(c *call) handler {
		c.operation = operation
		return serve
	})
}

// route takes a function that describes a request's writes and returns what carries them out,
// so that a write is matched against faults and logged even if it never gets that far.
func (s *Simulator) route(a *api, pattern string, describe func(*call) handler) {
	s.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
		if err != nil {
			http.Error(w, "the body is cut short or over 4 MiB", http.StatusRequestEntityTooLarge)
			return
		}
		c := &call{Request: r, api: a, body: body}
		serve, delay := s.arrive(c, describe)
		if !pause(r.Context(), delay) {
			serve = func(*call) reply { return reply{} }
		}
		time.Sleep(s.world.Timings.Latency / 2)
		answer, delay := s.act(c, serve)
		pause(r.Context(), s.world.Timings.Latency/2+delay)
		answer.send(w)
	})
}

// arrive counts a request and decides how it will be answered, and after what delay.
func (s *Simulator) arrive(c *call, describe func(*call) handler) (serve handler, delay time.Duration) {
	s.lock()
	defer s.mu.Unlock()
	c.now = s.now()
	if c.api.locate != nil {
		c.cluster = c.api.locate(c)
	}
	serve = describe(c)
	if len(c.writes) > 0 {
		c.operation = c.writes[len(c.writes)-1].Operation
	}
	s.counts.add(c)
	if refusal := s.refusal(c); refusal != nil {
		serve = func(*call) reply { return *refusal }
	} else if len(c.writes) > 0 {
		if f := s.strike(c, nil, LateWrite); f != nil {
			serve = s.postpone(serve, *f)
		}
	}
	if f := s.strike(c, nil, Delay); f != nil {
		delay = f.Delay
	}
	return serve, delay
}

func (s *Simulator) refusal(c *call) *reply {
	if f := s.strike(c, nil, Down); f != nil {
		return new(f.reply(c))
	}
	for _, gate := range []func(*call) *reply{c.api.throttle, c.api.admit} {
		if gate == nil {
			continue
		}
		if refusal := gate(c); refusal != nil {
			return refusal
		}
	}
	if f := s.strike(c, nil, Refuse, Error); f != nil {
		return new(f.reply(c))
	}
	return nil
}

// act carries a request out and logs its writes.
func (s *Simulator) act(c *call, serve handler) (answer reply, delay time.Duration) {
	s.lock()
	defer s.mu.Unlock()
	c.now = s.now()
	request := s.nextSerial()
	for _, w := range c.writes {
		w.Request = request
		c.meet(w)
	}
	answer = serve(c)
	if len(c.writes) > 0 && answer.status/100 == 2 {
		if f := s.strike(c, nil, LostReply); f != nil {
			answer, delay = f.reply(c), f.Delay
		}
	}
	if f := s.strike(c, nil, SlowReply); f != nil {
		delay += f.Delay
	}
	for _, w := range c.writes {
		w.Status = answer.status
	}
	s.log = append(s.log, c.writes...)
	if c.api.served != nil {
		c.api.served(c, answer)
	}
	return answer, delay
}

// meet notes where and when a write lands, and what it finds there.
func (c *call) meet(w *Write) {
	w.At, w.Cloud, w.Body = c.now, c.api.cloud, string(c.body)
	if c.cluster == nil {
		return
	}
	w.Cluster, w.ClusterID = c.cluster.Name, c.cluster.ID
	if w.Addon != "" {
		w.Before = c.cluster.stateOf(w.target(), c.now)
	}
	if p := c.cluster.pool(w.Pool); p != nil {
		w.PoolBefore = p.at(c.now)
	}
}

func (w *Write) target() Addon {
	return Addon{Name: w.Addon, Namespace: w.Namespace, Release: w.Release}
}

func (c *call) write(w Write) *Write {
	c.writes = append(c.writes, &w)
	return &w
}

// decode reads a JSON body, and leaves any complaint in c.malformed for after authentication.
func (c *call) decode(into any) {
	if !strings.HasPrefix(c.Header.Get("Content-Type"), "application/json") {
		c.malformed = errors.New("the Content-Type must be application/json")
		return
	}
	c.malformed = json.Unmarshal(c.body, into)
	if c.malformed == nil {
		c.malformed = checkKeyCase(c.body, into)
	}
}

func (c *call) query(key string) string { return c.URL.Query().Get(key) }

func (c *call) number(key string, fallback int) int {
	if n, err := strconv.Atoi(c.query(key)); err == nil && n > 0 {
		return min(n, math.MaxInt32)
	}
	return fallback
}

func (c *call) bearer() string {
	scheme, token, _ := strings.Cut(c.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "bearer") {
		return ""
	}
	return token
}

func pause(ctx context.Context, d time.Duration) bool {
	if d <= 0 {
		return true
	}
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

func jsonReply(status int, value any) reply {
	body, err := json.Marshal(value)
	if err != nil {
		return textReply(http.StatusInternalServerError, "simulator: "+err.Error())
	}
	return reply{status: status, contentType: "application/json", body: body}
}

func ok(value any) reply { return jsonReply(http.StatusOK, value) }

func textReply(status int, text string) reply {
	return reply{status: status, contentType: "text/plain; charset=utf-8", body: []byte(text)}
}

func (r reply) send(w http.ResponseWriter) {
	if r.status == 0 {
		panic(http.ErrAbortHandler)
	}
	if r.contentType != "" {
		w.Header().Set("Content-Type", r.contentType)
	}
	if r.location != "" {
		w.Header().Set("Location", r.location)
	}
	if r.retryAfter > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(r.retryAfter.Seconds()))))
	}
	w.WriteHeader(r.status)
	_, _ = w.Write(r.body) // the client may have gone
}

// sparse leaves out empty fields, as the clouds do.
func sparse(o object) object {
	maps.DeleteFunc(o, func(_ string, value any) bool {
		switch v := value.(type) {
		case string:
			return v == ""
		case bool:
			return !v
		case []string:
			return len(v) == 0
		case []taint:
			return len(v) == 0
		case map[string]string:
			return len(v) == 0
		}
		return false
	})
	return o
}

func page[E any](items []E, from, size int) []E {
	from = min(max(from, 0), len(items))
	return items[from:min(from+size, len(items))]
}

// capped applies a world's PageSize, if it has one.
func capped(size, limit int) int {
	if limit > 0 {
		return min(size, limit)
	}
	return size
}
