package simulator

import (
	"cmp"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"
)

// clusterCA is a well-formed authority. It has signed nothing, since the simulator serves plain HTTP.
var clusterCA = sync.OnceValue(func() string {
	key := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	template := &x509.Certificate{IsCA: true, BasicConstraintsValid: true}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		panic(err)
	}
	return base64.StdEncoding.EncodeToString(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
})

// routeAccess adds IBM's ways in. Those that sync RBAC or hand out an admin's key are left out on purpose.
func (s *Simulator) routeAccess() {
	containers := &api{
		cloud: CloudIBM, locate: s.ibmLocate, throttle: s.ibmThrottle, admit: s.ibmAdmit,
		failure: ibmError, downStatus: http.StatusBadGateway, downFormat: HTML,
	}
	s.read(containers, "GET /global/v2/getCACert", OpAccess, s.inIBMCluster(func(*call) reply { return ok(object{"caCert": clusterCA()}) }))

	oauth := &api{cloud: ServiceKubernetes, locate: s.ibmLocate, failure: kubernetesError, downFormat: Cut}
	s.read(oauth, "GET "+kubernetesPrefix+"{cluster}/.well-known/oauth-authorization-server", OpAccess, onOpenShift(func(c *call) reply {
		return ok(object{"authorization_endpoint": c.serverOf(c.cluster) + "/oauth/authorize"})
	}))
	s.read(oauth, "GET "+kubernetesPrefix+"{cluster}/oauth/authorize", OpAccess, onOpenShift(s.openShiftToken))
}

func (c *call) serverOf(cl *cluster) string {
	server := url.URL{Scheme: "http", Host: c.Host, Path: kubernetesPrefix + cl.ID}
	if c.TLS != nil {
		server.Scheme = "https"
	}
	return server.String()
}

func onOpenShift(serve handler) handler {
	return func(c *call) reply {
		if c.cluster == nil || !c.cluster.OpenShift {
			return noSuchResource()
		}
		return serve(c)
	}
}

// grant makes a token that opens the clusters of an audience. ExpireTokens ends it.
func (s *Simulator) grant(c *call, audience, prefix string) string {
	token := prefix + plantedAccessToken + "-" + strconv.Itoa(s.nextSerial())
	s.tokens[audience+" "+token] = c.now.Add(s.tokenLifetime())
	return token
}

func (s *Simulator) tokenLifetime() time.Duration {
	return cmp.Or(s.world.IBM.TokenLifetime, time.Hour)
}

// idToken is empty unless IAM was asked as the client "kube".
func (s *Simulator) idToken(c *call) string {
	if client, secret, _ := c.BasicAuth(); client != "kube" || secret != "kube" {
		return ""
	}
	claims := fmt.Appendf(nil, `{"exp":%d}`, time.Now().Add(s.tokenLifetime()).Unix())
	return s.grant(c, CloudIBM, "e30."+base64.RawURLEncoding.EncodeToString(claims)+".")
}

func (s *Simulator) openShiftToken(c *call) reply {
	user, key, _ := c.BasicAuth()
	switch {
	case c.query("client_id") != "openshift-challenging-client" || c.query("response_type") != "token":
		return textReply(http.StatusBadRequest, "unknown client or response type")
	case user != "apikey" || key != s.world.IBM.APIKey || c.Header.Get("X-CSRF-Token") == "":
		return textReply(http.StatusUnauthorized, "")
	}
	granted := url.Values{"access_token": {s.grant(c, c.cluster.ID, "sha256~")}, "expires_in": {strconv.Itoa(int(s.tokenLifetime().Seconds()))}}
	return reply{status: http.StatusFound, location: c.serverOf(c.cluster) + "/oauth/token/implicit#" + granted.Encode()}
}

// ownToken opens one cluster for good, on any cloud.
func (cl *cluster) ownToken() string { return plantedKubeconfig + "-" + cl.ID }

func (c *call) civoKubeconfig(cl *cluster) string {
	const text = `apiVersion: v1
kind: Config
clusters: [{name: %[1]q, cluster: {server: %[2]q, certificate-authority-data: %[3]q}}]
users: [{name: %[1]q, user: {token: %[4]q}}]
contexts: [{name: %[1]q, context: {cluster: %[1]q, user: %[1]q}}]
current-context: %[1]q
`
	return fmt.Sprintf(text, cl.Name, c.serverOf(cl), clusterCA(), cl.ownToken())
}

// Server returns the address of a cluster's Kubernetes API, and a token that opens it, for a kubeconfig.
// Clients send a kubeconfig's token only over TLS.
func (s *Simulator) Server(baseURL, clusterRef string) (server, token string) {
	cl := cluster{Cluster: s.Cluster(clusterRef)}
	return strings.TrimRight(baseURL, "/") + kubernetesPrefix + cl.ID, cl.ownToken()
}

func (s *Simulator) kubernetesAdmit(c *call) *reply {
	if c.cluster == nil {
		return new(noSuchResource())
	}
	audience := c.cluster.Cloud
	if c.cluster.OpenShift {
		audience = c.cluster.ID
	}
	if c.bearer() != c.cluster.ownToken() && !c.now.Before(s.tokens[audience+" "+c.bearer()]) {
		return new(kubernetesError(http.StatusUnauthorized, "", "Unauthorized"))
	}
	return nil
}
