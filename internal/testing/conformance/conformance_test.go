package conformance

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/provider"
	"github.com/refit/refit/internal/simulator"
)

func TestEveryPageOfClustersIsListed(t *testing.T) {
	forEachProvider(t, func(s *subject) {
		clusters, err := s.Clusters(s.Context(), true)
		require.NoError(s, err)
		tagged := slices.DeleteFunc(clusters, func(c model.Cluster) bool { return !slices.Contains(c.Tags, "team:web") })
		assert.Len(s, tagged, 5)

		fresh, err := s.Refresh(s.Context(), s.cluster)
		require.NoError(s, err)
		assert.Equal(s, s.cluster.Key(), fresh.Key())
		assert.Equal(s, s.sim.Cluster("shop").KubeVersion, fresh.Version)
	})
}

func TestEnableReadsBackAndIsHarmlessTwice(t *testing.T) {
	forEachProvider(t, func(s *subject) {
		catalog, err := s.Catalog(s.Context(), s.cluster, []fleet.Addon{missing})
		require.NoError(s, err)
		assert.True(s, slices.ContainsFunc(catalog, func(r model.Offer) bool { return r.Name == missing.Name }))

		write := s.write(missing)
		require.NoError(s, s.Enable(s.Context(), s.cluster, write))
		assert.Equal(s, model.Progressing, s.addon(missing).Health)
		s.settle()
		if err := s.Enable(s.Context(), s.cluster, write); err != nil {
			assert.Equal(s, provider.Conflict, provider.Classify(err).Kind, err)
		}
		s.settle()
		assert.Equal(s, model.Healthy, s.addon(missing).Health)
		assert.Equal(s, missing.Version, s.addon(missing).Version)
		assert.Equal(s, simulator.Normal, s.sim.Cluster("shop").Addon(installed.Name).Health)
	})
}

func TestUpdateAndDisableReadBackOrAreRefused(t *testing.T) {
	forEachProvider(t, func(s *subject) {
		updateErr := s.Update(s.Context(), s.cluster, s.write(installed))
		s.settle()
		updated := s.addon(installed)
		disableErr := s.Disable(s.Context(), s.cluster, s.write(fleet.Addon{Name: installed.Name, Version: fleet.Absent}))
		s.settle()
		if s.Traits().Immutable != "" {
			assert.Error(s, updateErr)
			assert.Error(s, disableErr)
			assert.Empty(s, s.sim.Writes(""))
			return
		}
		require.NoError(s, updateErr)
		require.NoError(s, disableErr)
		assert.Equal(s, installed.Version, updated.Version)
		assert.Equal(s, model.Healthy, updated.Health)
		assert.False(s, s.addon(installed).Installed())
	})
}

func TestPoolWriteReadsBackAndIsHarmlessTwice(t *testing.T) {
	labels := map[string]string{"tier": "edge"}
	taints := []fleet.Taint{{Key: "bare", Effect: "NoExecute"}, {Key: "dedicated", Value: "edge", Effect: "NoSchedule"}}
	forEachProvider(t, func(s *subject) {
		for range 2 {
			require.NoError(s, s.setPool(labels, taints))
			assert.Equal(s, labels, s.pool().Labels)
			assert.ElementsMatch(s, taints, s.pool().Taints)
			assert.Equal(s, labels, s.sim.Cluster("shop").Pool("edge").Labels)
		}
		for _, write := range s.sim.Writes("shop") {
			assert.Empty(s, write.Clobbered)
		}
	})
}

func TestEmptySetReachesTheWireAndNilDoesNot(t *testing.T) {
	forEachProvider(t, func(s *subject) {
		require.NoError(s, s.setPool(map[string]string{}, nil))
		assert.Empty(s, s.sim.Cluster("shop").Pool("edge").Labels)
		assert.Len(s, s.sim.Cluster("shop").Pool("edge").Taints, 1)

		require.NoError(s, s.setPool(map[string]string{"a": "b"}, nil))
		require.NoError(s, s.setPool(nil, []fleet.Taint{}))
		assert.Len(s, s.sim.Cluster("shop").Pool("edge").Labels, 1)
		assert.Empty(s, s.sim.Cluster("shop").Pool("edge").Taints)
	})
}

func TestLostReplyIsUnavailableAndReadsBack(t *testing.T) {
	for _, format := range []simulator.Format{"", simulator.HTML, simulator.Cut} {
		forEachProvider(t, func(s *subject) {
			s.sim.MustInject(simulator.Fault{Kind: simulator.LostReply, Format: format})
			err := s.Enable(s.Context(), s.cluster, s.write(missing))
			require.Error(s, err)
			assert.Equal(s, provider.Unavailable, provider.Classify(err).Kind)
			assert.True(s, s.addon(missing).Installed())
			assert.Len(s, s.sim.Writes("shop"), 1, "a provider retries nothing")

			err = s.setPool(map[string]string{"a": "b"}, nil)
			require.Error(s, err)
			assert.Equal(s, provider.Unavailable, provider.Classify(err).Kind)
			assert.Equal(s, map[string]string{"a": "b"}, s.pool().Labels)
		})
	}
}

func TestFailedReadIsNeverAbsent(t *testing.T) {
	for _, reply := range []struct {
		status int
		body   string
	}{{500, "{}"}, {502, "<html>Bad Gateway</html>"}, {200, ""}, {200, "<html>Sign in</html>"}, {200, "{}"}, {200, `[{"name":`}} {
		t.Run(fmt.Sprint(reply), func(t *testing.T) {
			forEachProvider(t, func(s *subject) {
				s.answer(func(w http.ResponseWriter, _ *http.Request) {
					w.WriteHeader(reply.status)
					fmt.Fprint(w, reply.body)
				})
				for _, failure := range s.failures() {
					assert.Equal(s, provider.Unavailable, failure.Kind, failure.Message)
					assert.NotContains(s, failure.Message, "<html>")
				}
			})
		})
	}
}

func TestEchoedCredentialIsHidden(t *testing.T) {
	forEachProvider(t, func(s *subject) {
		s.answer(func(w http.ResponseWriter, r *http.Request) {
			w.WriteHeader(http.StatusBadRequest)
			fmt.Fprintf(w, `{"code":"bad","description":%[1]q,"reason":%[1]q,"message":%[1]q}`, "echo "+r.Header.Get("Authorization"))
		})
		for _, failure := range s.failures() {
			assert.Contains(s, failure.Message, "echo")
		}
	})
}

func TestRefusedCredentialIsDenied(t *testing.T) {
	forEachProvider(t, func(s *subject) {
		s.env[clouds[s.cloud].credential] = "revoked"
		s.connect()
		for _, failure := range s.failures() {
			assert.Equal(s, provider.Denied, failure.Kind, failure.Message)
		}
	})
}

func TestNoCredentialFollowsARedirect(t *testing.T) {
	forEachProvider(t, func(s *subject) {
		elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { s.Error("a request was redirected") }))
		defer elsewhere.Close()
		s.answer(http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect).ServeHTTP)
		signedIn := s.failures()
		s.connect()
		for _, failure := range append(signedIn, s.failures()...) {
			assert.Contains(s, failure.Message, "redirected")
		}
	})
}
