package codec

import (
	"net/http"
	"slices"

	"go.temporal.io/sdk/converter"
)

const maxRequestSize = 16 << 20

// Handler serves /encode and /decode to Temporal's Web UI and CLI. It refuses a browser
// page from any but the given origins; it has no other access control.
func (c *Codec) Handler(origins []string) http.Handler {
	serve := http.MaxBytesHandler(converter.NewPayloadCodecHTTPHandler(c), maxRequestSize)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Vary", "Origin")
		if origin := r.Header.Get("Origin"); origin != "" {
			if !slices.Contains(origins, origin) {
				http.Error(w, "this origin may not use the codec endpoint; allow it with the worker's --codec-origin", http.StatusForbidden)
				return
			}
			w.Header().Set("Access-Control-Allow-Origin", origin)
			w.Header().Set("Access-Control-Allow-Methods", http.MethodPost)
			w.Header().Set("Access-Control-Allow-Headers", "Content-Type, X-Namespace")
		}
		if r.Method == http.MethodOptions {
			w.WriteHeader(http.StatusNoContent)
			return
		}
		serve.ServeHTTP(w, r)
	})
}
