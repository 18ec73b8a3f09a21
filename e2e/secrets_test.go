package e2e

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/refit/refit/internal/simulator"
)

// savedOption is a value in oldDriver's options.
const savedOption = "gold-7c1f"

const metricsToken = "metrics-token-4be072"

func codecKey(id string) string {
	return id + ":" + base64.StdEncoding.EncodeToString([]byte(strings.Repeat(id, 32)[:32]))
}

// stored returns the bytes of every file in the programs' home, which holds the data folder.
func (s *story) stored() (all []byte) {
	s.t.Helper()
	s.must(filepath.WalkDir(s.Dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) {
			return nil // the server's probe for space comes and goes
		}
		all = append(all, content...)
		return err
	}))
	return all
}

// said returns what every program has printed or logged.
func (s *story) said() (all []byte) {
	for _, p := range s.Processes() {
		all = append(all, p.Output()...)
	}
	return all
}

// holds also finds text inside base64, at each of its three alignments.
func holds(haystack []byte, text string) bool {
	found := bytes.Contains(haystack, []byte(text))
	for skip := range 3 {
		whole := text[skip:][:(len(text)-skip)/3*3]
		found = found || bytes.Contains(haystack, []byte(base64.StdEncoding.EncodeToString([]byte(whole))))
	}
	return found
}

func TestNoCredentialIsStoredOrShown(t *testing.T) {
	t.Parallel()
	const webhookSecret, temporalKey, profile = "hook-secret-5d1e9a", "temporal-key-77ab03", "Profile-1"
	s := newStory(t, strings.Replace(ibmWorld, "ibm:", "ibm:\n  profileID: "+profile+"\n  crToken: compute-token-31c8e2", 1)+`
    - {name: shop, addons: [`+oldDriver+`, `+oldIstio+`], `+markedPool+`}`+civoWorld+`
    - {name: blog, addons: [{name: mariadb, version: 11.6.2, plan: 5GB}], `+markedPool+`}`+rancherWorld+`
    - {name: factory, `+oldLogging+`, `+markedPool+`}`)
	s.unencrypted()
	s.withPrometheus("secretEnv: METRICS_TOKEN").Setenv("METRICS_TOKEN="+metricsToken, "TMPDIR="+s.Dir)
	s.Setenv("REFIT_WEBHOOK_URL="+s.CloudURL+"/hooks/"+webhookSecret, "TEMPORAL_API_KEY="+temporalKey, "TEMPORAL_TLS=false")
	s.standalone("--no-worker")
	worker := s.worker("--log-level", "debug")
	file := s.fleet("all", `rollout: {maxFailures: 100%, waves: []}
targets:
- {provider: ibm, select: {names: [shop]}, addons: {`+driver+`: 3.0.1, istio: "1.11"}, pools: {edge: {labels: {}}}}
- {provider: civo, select: {names: [blog]}, addons: {cert-manager: present}, pools: {edge: {labels: {}}}}
- {provider: rancher, select: {names: [factory]}, addons: {logging: {version: 2.0.0, settings: {debug: true}}}, pools: {edge: {labels: {}}}}`)
	for _, command := range [][]string{{"list"}, {"export"}, {"plan", "-f", file}} {
		s.starter(0, command...)
		s.starter(0, append(command, "--output", "json")...)
	}

	// First every cloud quotes the credential back in an error, then Helm fails, then all goes well.
	env := s.sim.Env(s.CloudURL)
	for cloud, variable := range map[string]string{"ibm": "IBMCLOUD_API_KEY", "civo": "CIVO_TOKEN", "rancher": "RANCHER_TOKEN_KEY"} {
		s.sim.MustInject(simulator.Fault{Kind: simulator.Error, Cloud: cloud, Operation: simulator.AnyWrite, Status: http.StatusBadRequest, Message: "who is " + env[variable]})
	}
	s.says(s.apply(1, file), "who is")
	s.sim.Clear()
	s.sim.MustInject(simulator.Fault{Kind: simulator.BadVersion, Cloud: "rancher", Times: 1})
	s.apply(1, file)
	s.checkEveryWayIn()

	worker.Kill()
	s.Setenv("IBMCLOUD_API_KEY=", "IBMCLOUD_IAM_PROFILE_ID="+profile, "IBMCLOUD_CR_TOKEN=compute-token-31c8e2")
	s.worker("--log-level", "debug")
	s.apply(0, file)
	s.sim.MustInject(simulator.Fault{Kind: simulator.Error, Operation: simulator.OpToken, Status: http.StatusBadRequest, Message: "who is compute-token-31c8e2"})
	s.starter(1, "list")

	stored, said := s.stored(), s.said()
	for _, secret := range append(s.sim.Secrets(), webhookSecret, temporalKey, metricsToken) {
		assert.False(t, holds(stored, secret), "%s is in a file", secret)
		assert.False(t, holds(said, secret), "%s is in a log or an output", secret)
	}
	assert.True(t, holds(stored, savedOption), "IBM's options are stored, so the search has to find them")
	assert.False(t, holds(said, savedOption), "a setting is in a log or an output")

	folder, err := os.Stat(s.DataDir())
	s.must(err)
	assert.Equal(t, os.FileMode(0o700), folder.Mode().Perm())
}

// checkEveryWayIn reads checks with each kind of cluster credential, and then has a cluster and Prometheus quote theirs back.
func (s *story) checkEveryWayIn() {
	clouds := map[string]string{"in-kubernetes": "ibm", "in-openshift": "ibm", "in-civo": "civo", "in-rancher": "rancher"}
	for name, cloud := range clouds {
		s.must(s.sim.AddCluster(cloud, simulator.Cluster{Name: name, OpenShift: name == "in-openshift", Pools: []simulator.Pool{{Name: "edge"}}}))
		s.furnish(name)
	}
	labelling := func(tier string) string {
		body := "rollout: {maxFailures: 100%, retryFor: 1s, waves: []}\ntargets:"
		for _, cloud := range []string{"ibm", "civo", "rancher"} {
			body += fmt.Sprintf("\n- {provider: %s, select: {names: [in-*]}, pools: {edge: {labels: {tier: %s}, verify: nodes}}%s}", cloud, tier, withChecks(gatewayCheck, errorsCheck))
		}
		return s.fleet("inside", body)
	}
	s.apply(0, labelling("first"))

	_, clusterToken := s.sim.Server(s.CloudURL, "in-civo")
	defer s.sim.Clear(
		s.sim.MustInject(simulator.Fault{Kind: simulator.Error, Cluster: "in-civo", Operation: simulator.OpKubernetes, Status: http.StatusInternalServerError, Message: "who is " + clusterToken}),
		s.sim.MustInject(simulator.Fault{Kind: simulator.Error, Operation: simulator.OpQuery, Status: http.StatusUnprocessableEntity, Message: "who is " + metricsToken}),
	)
	s.says(s.apply(1, labelling("second")), "who is")
	s.says(s.starter(1, "check", "--output", "json", "-f", labelling("second")), "who is")
}

func TestEncryptionAndKeyRotation(t *testing.T) {
	t.Parallel()
	const complaint = "complaint-90be41"
	s := newStory(t, shopWorld)
	s.unencrypted()
	server := s.standalone()
	rekey := func(keys ...string) {
		_, err := server.Stop(s.soon())
		s.must(err)
		s.Setenv("REFIT_CODEC_KEYS=" + strings.Join(keys, ","))
		server = s.standalone()
	}
	s.starter(0, "upgrade", "istio", "--cluster", "shop", "--version", "1.11", "--yes")

	rekey(codecKey("first"))
	held := s.sim.MustInject(simulator.Fault{Kind: simulator.Refuse, Code: "E7b85", Message: complaint})
	s.starter(0, append(upgradeDriver, "--detach")...)
	s.awaitSaying(complaint, "status", "shop."+driver)

	rekey(codecKey("second"), codecKey("first"))
	s.sim.Clear(held)
	s.starter(0, "watch", "shop."+driver)
	s.starter(0, "status", "shop.istio")
	s.driverIs("shop", "3.0.1")
	for _, secret := range []string{savedOption, complaint} {
		assert.False(t, holds(s.stored(), secret), "%s is stored in the clear", secret)
	}
	assert.False(t, holds(append(s.stored(), s.said()...), strings.TrimPrefix(codecKey("first"), "first:")))

	s.Setenv("REFIT_CODEC_KEYS=" + codecKey("first"))
	s.says(s.starter(1, "status", "shop."+driver), `"second"`, "REFIT_CODEC_KEYS")
}
