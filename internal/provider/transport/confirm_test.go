package transport

import (
	"context"
	"net/http"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAWriteCanBeWithdrawnUntilItMayHaveTakenEffect(t *testing.T) {
	for name, tc := range map[string]struct {
		method    string
		status    int
		signingIn bool
		goesOn    bool
	}{
		"after a read":               {http.MethodGet, http.StatusOK, false, false},
		"after signing in":           {http.MethodPost, http.StatusOK, true, false},
		"after a lapsed token":       {http.MethodPatch, http.StatusUnauthorized, false, false},
		"after its first part":       {http.MethodPatch, http.StatusOK, false, true},
		"after an unclear first try": {http.MethodPatch, http.StatusBadGateway, false, true},
	} {
		t.Run(name, func(t *testing.T) {
			var arrived atomic.Int32
			url := serve(t, func(w http.ResponseWriter, r *http.Request) {
				arrived.Add(1)
				status, _ := strconv.Atoi(r.URL.RawQuery)
				w.WriteHeader(status)
			})
			client, wanted := NewClient(Options{}), true
			send := func(ctx context.Context, method string, status int) error {
				request, err := http.NewRequestWithContext(ctx, method, url+"?"+strconv.Itoa(status), nil)
				require.NoError(t, err)
				response, err := client.Do(request)
				if err != nil {
					return err
				}
				return response.Body.Close()
			}
			write := WithConfirm(t.Context(), func() bool { return wanted })
			first := write
			if tc.signingIn {
				first = WithoutConfirm(write)
			}
			require.NoError(t, send(first, tc.method, tc.status))
			wanted = false
			assert.Equal(t, tc.goesOn, send(write, http.MethodPatch, http.StatusOK) == nil)
			assert.Equal(t, tc.goesOn, arrived.Load() == 2)
		})
	}
}
