package workflows

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/simulator"
)

// webhook gives the stage one, and returns the means to ask what it has been sent.
func (s *stage) webhook() (heard func() []model.Message) {
	var mu sync.Mutex
	var messages []model.Message
	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var message model.Message
		assert.NoError(s.t, json.NewDecoder(r.Body).Decode(&message))
		mu.Lock()
		defer mu.Unlock()
		messages = append(messages, message)
	}))
	s.t.Cleanup(hook.Close)
	s.do.WebhookURL = hook.URL
	return func() []model.Message {
		require.True(s.t, s.waitsForChildren(), "a child sends each message, so one could still be on its way")
		mu.Lock()
		defer mu.Unlock()
		return slices.Clone(messages)
	}
}

func TestNotifyTakesASentenceOrAMessage(t *testing.T) {
	s := newStage(t, simulator.World{})
	heard := s.webhook()
	for _, input := range []any{"<b> halted", model.Message{Text: "<b>\nhalted", Details: []string{"<c>"}, Event: model.EventHalted, Cluster: "<b>"}} {
		s.open(friday, "notify")
		s.env.ExecuteWorkflow(model.NotifyWorkflow, input)
		require.NoError(t, s.env.GetWorkflowError())
	}
	assert.Equal(t, []model.Message{
		{Text: "&lt;b&gt; halted"},
		{Text: "&lt;b&gt; halted\n&lt;c&gt;", Event: model.EventHalted, Cluster: "<b>"},
	}, heard())
}
