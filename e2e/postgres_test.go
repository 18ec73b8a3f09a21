//go:build deploy

package e2e

import (
	"cmp"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/api/workflowservice/v1"
	"go.yaml.in/yaml/v3"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/refit/refit/internal/temporal/store"
	"github.com/refit/refit/internal/testing/rig"
)

// TestPostgres is docker-compose.yml without Docker: its variables and its schema script, on loopback.
func TestPostgres(t *testing.T) {
	s := newStory(t, threeClusters)
	ports := s.freePorts(10)
	database, tools := ports[0], t.TempDir()
	s.run(exec.CommandContext(t.Context(), "go", "build", "-ldflags=-s -w", "-o", tools+"/", "go.temporal.io/server/cmd/server", "go.temporal.io/server/cmd/tools/sql"))
	s.must(os.Rename(filepath.Join(tools, "sql"), filepath.Join(tools, "temporal-sql-tool")))
	s.startPostgres(database)

	schema := exec.CommandContext(t.Context(), "sh", "-c", "sh $0 && sh $0", "../deploy/temporal/schema.sh") // each `up` runs it again
	schema.Env = append(s.composeEnv("schema"), "PATH="+tools+":"+os.Getenv("PATH"), "SQL_HOST=127.0.0.1", "SQL_PORT="+database)
	s.run(schema)
	s.startTemporal(filepath.Join(tools, "server"), database, ports[1:])

	doomed := s.worker()
	s.worker()
	apply := s.begin("apply", "--yes", "-f", s.fleet("storage", `targets: [{provider: ibm, select: {names: ["*"]}, addons: {`+driver+`: 3.0.1}}]
rollout: {waves: [{name: canary, count: 1}]}`))
	s.awaitWrite("c-00002", "disable "+driver)
	doomed.Kill()
	s.exits(0, apply)
	for _, cluster := range []string{"c-00001", "c-00002", "c-00003"} {
		s.reinstalledOnce(cluster)
	}
	s.awaitSaying("storage succeeded", "status")
}

func (s *story) composeEnv(service string) (env []string) {
	var compose struct {
		Services map[string]struct{ Environment map[string]string }
	}
	file, err := os.ReadFile("../docker-compose.yml")
	s.must(err)
	s.must(yaml.Unmarshal(file, &compose))
	for name, value := range compose.Services[service].Environment {
		env = append(env, name+"="+value)
	}
	return env
}

func (s *story) startPostgres(port string) {
	debian, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	onPath, _ := exec.LookPath("initdb")
	initdb := cmp.Or(append(debian, onPath)...)
	require.NotEmpty(s.t, initdb, "install PostgreSQL: apt-get install postgresql")

	data, err := os.MkdirTemp("", "refit-postgres-")
	s.must(err)
	s.t.Cleanup(func() { _ = os.RemoveAll(data) })
	owner := s.unprivileged(data)
	command := func(program string, args ...string) *exec.Cmd {
		cmd := exec.CommandContext(s.soon(), filepath.Join(filepath.Dir(initdb), program), args...)
		cmd.Dir, cmd.SysProcAttr = data, &syscall.SysProcAttr{Credential: owner}
		return cmd
	}
	s.run(command("initdb", "--pgdata", data, "--username", "temporal", "--auth", "trust", "--encoding", "UTF8", "--locale", "C"))
	postgres, err := s.Start(command("postgres", "-D", data, "-h", "127.0.0.1", "-p", port, "-k", ""))
	s.must(err)
	s.t.Cleanup(func() {
		postgres.Signal(syscall.SIGINT) // it ends its own children, which a kill would leave
		<-postgres.Done()
	})
	s.awaitOutput(postgres, "ready to accept connections")
}

// unprivileged hands dir to nobody if this is root, as whom PostgreSQL will not run.
func (s *story) unprivileged(dir string) *syscall.Credential {
	if os.Getuid() != 0 {
		return nil
	}
	nobody, err := user.Lookup("nobody")
	s.must(err)
	id, err := strconv.Atoi(nobody.Uid)
	s.must(err)
	s.must(os.Chown(dir, id, id))
	return &syscall.Credential{Uid: uint32(id), Gid: uint32(id)}
}

func (s *story) startTemporal(program, database string, ports []string) {
	server := exec.CommandContext(s.soon(), program, "--allow-no-auth", "start")
	server.Env = append(s.composeEnv("temporal"), "POSTGRES_SEEDS=127.0.0.1", "DB_PORT="+database, "BIND_ON_IP=127.0.0.1",
		"DYNAMIC_CONFIG_FILE_PATH=../deploy/temporal/dynamicconfig.yml", "FRONTEND_HTTP_PORT="+ports[8])
	for i, service := range []string{"FRONTEND", "HISTORY", "MATCHING", "WORKER"} {
		server.Env = append(server.Env, service+"_GRPC_PORT="+ports[2*i], service+"_MEMBERSHIP_PORT="+ports[2*i+1])
	}
	_, err := s.Start(server)
	s.must(err)
	s.useServer(ports[0])

	_, err = s.temporal().WorkflowService().RegisterNamespace(s.soon(), &workflowservice.RegisterNamespaceRequest{
		Namespace: "default", WorkflowExecutionRetentionPeriod: durationpb.New(30 * 24 * time.Hour),
	})
	s.must(err)
	s.must(rig.Until(s.soon(), func() bool {
		_, err := store.List(s.soon(), s.temporal(), "")
		return err == nil
	}))
}
