package ibm

import (
	"context"
	"fmt"
	"net/http"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/provider/transport"
)

func (c *client) Lifetimes(ctx context.Context) ([]model.Lifetime, error) {
	var byPlatform map[string][]struct {
		Major        int    `json:"major"`
		Minor        int    `json:"minor"`
		EndOfService string `json:"end_of_service"`
	}
	if err := c.call(ctx, c.containers, request{method: http.MethodGet, path: "/v1/versions"}, &byPlatform); err != nil {
		return nil, err
	}
	var lifetimes []model.Lifetime
	for _, platform := range []string{kubernetes, openshift} {
		for _, v := range byPlatform[platform] {
			lifetimes = append(lifetimes, model.Lifetime{Platform: platform, Minor: fmt.Sprintf("%d.%d", v.Major, v.Minor), EndOfService: transport.Text(v.EndOfService)})
		}
	}
	return lifetimes, nil
}
