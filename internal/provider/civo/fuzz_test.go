package civo

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzAKubeconfigGivesACredentialOrIsRefused(f *testing.F) {
	const cluster = "clusters: [{cluster: {server: 'https://127.0.0.1', certificate-authority-data: Y2E=}}]\n"
	f.Add(cluster + "users: [{user: {token: t}}]")
	f.Add(cluster + "users: [{user: {client-certificate-data: Y2VydA==, client-key-data: a2V5}}]")
	f.Add(cluster + `users: [{user: {client-key-data: "\n"}}]`)
	f.Add(cluster + "users: [{user: {exec: {command: login}}}]")
	f.Add(cluster + "users: [{user: {token: t}}, {user: {token: u}}]")
	f.Fuzz(func(t *testing.T, text string) {
		if access, ok := readKubeconfig(text); ok {
			require.True(t, access.Token != "" || len(access.Key) > 0, "it would ask as nobody")
		}
	})
}
