package e2e

import (
	"encoding/pem"
	"io"
	"log"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/refit/refit/internal/simulator"
)

func TestASecondAccountBehindAPrivateCA(t *testing.T) {
	t.Parallel()
	s := newStory(t, rancherWorld+"\n    - {name: factory, id: c-m-first}")
	world, err := simulator.ReadWorld(strings.NewReader(rancherWorld + "\n    - {name: factory, id: c-m-second}\n  token: token-other:secret-4e1f"))
	s.must(err)
	other, err := simulator.New(world)
	s.must(err)
	server := httptest.NewUnstartedServer(other)
	server.Config.ErrorLog = log.New(io.Discard, "", 0) // a handshake is meant to fail
	server.StartTLS()
	defer server.Close()
	account := "accounts:\n- {name: plant, provider: rancher, url: '" + server.URL + "', secretEnv: PLANT_TOKEN, settle: 1s"

	s.must(s.UseAccounts(account + "}"))
	s.says(s.starter(1, "list"), "PLANT_TOKEN", "accounts.yaml:2")
	s.Setenv("PLANT_TOKEN=" + world.Rancher.Token)
	s.says(s.starter(1, "list"), "rancher/default", "is not trusted")

	s.file("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	s.must(s.UseAccounts(account + ", caFile: ca.pem}"))
	s.standalone()
	enable := []string{"enable", "logging", "--cluster", "factory", "--yes"}
	s.says(s.starter(1, enable...), "c-m-first", "c-m-second")
	s.starter(0, append(enable, "--account", "plant")...)
	assert.Equal(t, "2.0.0", other.Cluster("factory").Addon("logging").Version)
	assert.Empty(t, s.sim.Log())
}
