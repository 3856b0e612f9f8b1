//go:build e2e && linux

package e2e

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"osr/internal/ledgertest"
)

// A postgres is a real server with a cluster of its own.
type postgres struct {
	*server
	url, address, bin, dir string
	settings               []string
}

func startPostgres(t *testing.T, settings ...string) *postgres {
	t.Helper()
	bin, err := filepath.EvalSymlinks(tool(t, "postgres/bin"))
	must(t, err)
	dir, err := os.MkdirTemp("", "osr-postgres") //nolint:usetesting // Another user could not enter the test's own folder.
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(dir)) })
	if os.Geteuid() == 0 {
		must(t, os.Chown(dir, nobody, nobody))
	}
	address := freeAddress(t)
	p := &postgres{url: "postgres://osr@" + address + "/postgres", address: address, bin: bin, dir: dir, settings: settings}
	if out, err := p.command("initdb", "--username=osr", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync").CombinedOutput(); err != nil {
		t.Fatalf("initdb: %v\n%s", err, out)
	}
	p.start(t)
	return p
}

// nobody runs the server for root, which it refuses to be.
const nobody = 65534

func (p *postgres) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(p.bin, name), args...)
	cmd.Dir, cmd.Env = p.dir, []string{"PGDATA=" + p.dir, "TZ=UTC"}
	if os.Geteuid() == 0 {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	return cmd
}

func (p *postgres) start(t *testing.T) {
	t.Helper()
	host, port, _ := net.SplitHostPort(p.address)
	args := append([]string{"--listen_addresses=" + host, "--port=" + port, "--unix_socket_directories=", "--max_connections=200"}, p.settings...)
	running := launch(t, p.command("postgres", args...), p.address)
	p.server = running
	t.Cleanup(func() { running.signal(syscall.SIGQUIT) }) // Unlike SIGKILL, this ends its children too.
	db := ledgertest.Connect(t, p.url)
	defer db.Close()
	eventually(t, "PostgreSQL is ready", func() bool { return running.ended() || db.PingContext(t.Context()) == nil })
	if running.ended() {
		t.Fatal("PostgreSQL ended before it was ready")
	}
}

// TestTheSuitesPassOnPostgreSQL runs the tests of every package that opens a ledger once more.
func TestTheSuitesPassOnPostgreSQL(t *testing.T) {
	db := startPostgres(t, "--fsync=off")
	suites := exec.Command("go", "test", "-count=1", "osr/ledger", "osr/internal/server", "osr/internal/learning",
		"osr/internal/savings", "osr/internal/dashboard", "osr/internal/shelf", "osr/internal/upgrade")
	suites.Env = append(os.Environ(), ledgertest.Variable+"="+db.url)
	if out, err := suites.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}

	conn := ledgertest.Connect(t, db.url)
	defer conn.Close()
	var commits int
	must(t, conn.QueryRowContext(t.Context(), "SELECT xact_commit FROM pg_stat_database WHERE datname = 'postgres'").Scan(&commits))
	if commits < 1000 {
		t.Errorf("the suites made only %d commits in PostgreSQL", commits)
	}
}
