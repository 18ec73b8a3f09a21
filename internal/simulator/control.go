package simulator

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
)

// routeControl offers the Go methods over HTTP. Bodies are YAML or JSON.
func (s *Simulator) routeControl() {
	s.control("GET state", func(*http.Request) (any, error) { return s.State(), nil })
	s.control("GET log", func(*http.Request) (any, error) { return s.Log(), nil })
	s.control("GET counts", func(*http.Request) (any, error) { return s.Counts(), nil })
	s.control("GET secrets", func(*http.Request) (any, error) { return s.Secrets(), nil })
	s.control("GET state/{cluster}", func(r *http.Request) (any, error) {
		cl := s.Cluster(r.PathValue("cluster"))
		if cl.ID == "" {
			return nil, noCluster(r.PathValue("cluster"))
		}
		return cl, nil
	})
	s.control("POST faults", func(r *http.Request) (any, error) {
		var f Fault
		if err := decodeYAML(r.Body, &f); err != nil {
			return nil, err
		}
		id, err := s.Inject(f)
		return object{"id": id}, err
	})
	s.control("DELETE faults/{id}", func(r *http.Request) (any, error) {
		id, err := strconv.Atoi(r.PathValue("id"))
		if err != nil {
			return nil, fmt.Errorf("%q is not a fault's ID", r.PathValue("id"))
		}
		s.Clear(id)
		return object{}, nil
	})
	s.control("DELETE faults", command(func() { s.Clear() }))
	s.control("DELETE counts", command(s.ResetCounts))
	s.control("DELETE tokens", command(s.ExpireTokens))
	s.control("POST clusters/{name}", withBody(s.AddCluster))
	s.control("POST catalog/{name}", withBody(s.Publish))
	s.control("POST state/{name}/addons", withBody(s.SetAddon))
	s.control("POST state/{name}/pools", withBody(s.SetPool))
	s.control("POST state/{name}/state", withBody(s.SetClusterState))
	s.control("DELETE catalog/{cloud}/{name}/{version}", func(r *http.Request) (any, error) {
		return object{}, s.Withdraw(r.PathValue("cloud"), r.PathValue("name"), r.PathValue("version"))
	})
}

type controlFunc func(*http.Request) (any, error)

func (s *Simulator) control(route string, do controlFunc) {
	method, path, _ := strings.Cut(route, " ")
	s.mux.HandleFunc(method+" /_simulator/"+path, func(w http.ResponseWriter, r *http.Request) {
		r.Body = http.MaxBytesReader(w, r.Body, maxBody)
		if result, err := do(r); err != nil {
			textReply(http.StatusBadRequest, err.Error()+"\n").send(w)
		} else {
			ok(result).send(w)
		}
	})
}

func command(do func()) controlFunc {
	return func(*http.Request) (any, error) {
		do()
		return object{}, nil
	}
}

func withBody[B any](do func(name string, body B) error) controlFunc {
	return func(r *http.Request) (any, error) {
		var body B
		if err := decodeYAML(r.Body, &body); err != nil {
			return nil, err
		}
		return object{}, do(r.PathValue("name"), body)
	}
}
