package simulator

import (
	"slices"
	"time"
)

// lateWrite is a request that was answered with an error and is still to be carried out.
type lateWrite struct {
	call  *call
	serve handler
	sent  time.Time
	due   time.Time
}

// postpone answers a write with the fault's error, and queues it for later.
func (s *Simulator) postpone(serve handler, f Fault) handler {
	return func(c *call) reply {
		queued := *c
		// The handler fills in the queued writes when they land, so the log gets copies for now.
		c.writes = mapped(c.writes, func(w *Write) *Write { return new(*w) })
		s.late = append(s.late, lateWrite{call: &queued, serve: serve, sent: c.now, due: c.now.Add(f.Delay)})
		slices.SortStableFunc(s.late, func(a, b lateWrite) int { return a.due.Compare(b.due) })
		return f.reply(c)
	}
}

// lock takes the simulator's lock and lands the late writes that are due, each at its own time.
func (s *Simulator) lock() {
	s.mu.Lock()
	for len(s.late) > 0 && !s.late[0].due.After(s.now()) {
		late := s.late[0]
		s.late = s.late[1:]
		c := late.call
		c.now = late.due
		for _, w := range c.writes {
			c.meet(w)
			w.Sent = late.sent
		}
		late.serve(c)
		s.log = append(s.log, c.writes...)
	}
}
