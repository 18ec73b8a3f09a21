package e2e

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/refit/refit/internal/simulator"
)

// IBM's old options come from the real history of the change, which is encrypted here.
func TestWayBackWithOldOptions(t *testing.T) {
	t.Parallel()
	world := strings.Replace(ibmWorld, "  catalog:", "  updateResetsOptions: true\n  catalog:\n    - {name: "+driver+", version: 3.0.2, from: [3.0.0]}", 1)
	for _, name := range []string{"planned", "reset", "cut", "removed"} {
		world += "\n    - {name: " + name + ", addons: [" + oldDriver + ", " + oldIstio + "], " + markedPool + "}"
	}
	s := newStory(t, world).encrypted()
	s.standalone()
	t.Cleanup(func() {
		assert.False(t, holds(append(s.stored(), s.said()...), savedOption), "an option is in the clear")
	})

	s.chapter("the plan says what a way back takes", func(s *story) {
		file := s.wish("ibm", "planned", "addons: {istio: '1.11'}, pools: {edge: {labels: {}}}")
		s.says(s.starter(0, "plan", "-f", file), "way back: reinstall 1.10 (a rollback needs --allow-reinstall)", "way back: put these keys back")
		var planned struct {
			Groups []struct {
				Addons []struct{ WayBack json.RawMessage }
			}
		}
		s.must(json.Unmarshal([]byte(s.starter(0, "plan", "-f", file, "--output", "json").Stdout), &planned))
		assert.JSONEq(s.t, `{"possible": true, "needs": ["--allow-reinstall"], "text": "reinstall 1.10"}`, string(planned.Groups[0].Addons[0].WayBack))
	})
	s.chapter("a removal", func(s *story) {
		s.apply(0, s.wish("ibm", "removed", "addons: {"+driver+": absent}"))
		s.starter(0, "rollback", "removed", "--yes")
		s.driverIs("removed", "3.0.0")
	})
	s.chapter("an update reset them, and its reply was lost", func(s *story) {
		s.sim.MustInject(simulator.Fault{Kind: simulator.LostReply, Cluster: "reset", Operation: simulator.OpUpdate, Times: 1})
		s.apply(0, s.wish("ibm", "reset", "addons: {"+driver+": 3.0.2}"))
		assert.Empty(s.t, s.sim.Cluster("reset").Addon(driver).Options)
		for range 2 {
			s.starter(0, "rollback", "reset", "--yes")
			s.wrote("reset", "update "+driver+" 3.0.2", "disable "+driver, "enable "+driver+" 3.0.0")
		}
		s.driverIs("reset", "3.0.0")
	})
	s.chapter("a termination left the add-on disabled", func(s *story) {
		s.sim.MustInject(simulator.Fault{Kind: simulator.SlowChange, Cluster: "cut", Operation: simulator.OpDisable, Delay: 4 * time.Second, Times: 1})
		s.starter(0, "apply", "--yes", "--detach", "-f", s.wish("ibm", "cut", "addons: {"+driver+": 3.0.1}"))
		s.awaitWrite("cut", "disable "+driver)
		s.terminateAll("cut", "cut", driver)
		s.starter(0, "rollback", "cut", "--yes", "--no-ban")
		s.wrote("cut", "disable "+driver, "enable "+driver+" 3.0.0")
		s.driverIs("cut", "3.0.0")
	})
}
