//go:build e2e && linux

package e2e

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"osr/internal/ledgertest"
)

func (g *gateway) ledgerFile() string { return filepath.Join(g.dir, "data", "ledger.db") }

func TestALedgerThatCannotBeWritten(t *testing.T) {
	faults := map[string]struct {
		cause func(*testing.T, *gateway) (mend func())
		hint  string
	}{
		"full disk": {fillDisk, "is full"},
		"locked":    {lockLedger, "another program holds"},
	}
	for name, fault := range faults {
		t.Run(name, func(t *testing.T) {
			provider := startProvider(t)
			g := startGateway(t, fmt.Sprintf(scriptedConfig, provider.url))
			load := startLoad(t, 8, clientKey, "echo", g)
			load.await(t, 50, "whole", reply.whole)

			mend := fault.cause(t, g)
			load.await(t, 50, "refused", hasCode("ledger_unavailable"))
			calls := len(provider.requests())
			load.await(t, 100, "refused", hasCode("ledger_unavailable"))
			if more := len(provider.requests()) - calls; more > 0 || answers(g.url+"/readyz") || !answers(g.url+"/healthz") {
				t.Errorf("%d more calls were made; want none, from a gateway that is alive and not ready", more)
			}
			eventually(t, "the log names the cause", func() bool { return strings.Contains(g.printed(), fault.hint) })

			mend()
			load.await(t, 50, "whole", reply.whole)
			replies, rows := load.stop(), g.ledger(t)
			wantRows(t, rows, replies)
			if paid := paidRows(rows); paid != len(provider.requests()) {
				t.Errorf("the ledger has %d paid calls, and the provider got %d", paid, len(provider.requests()))
			}
		})
	}
}

// fillDisk has the kernel refuse the process's every write to a file, which needs no privileges.
func fillDisk(t *testing.T, g *gateway) (mend func()) {
	var before unix.Rlimit
	must(t, unix.Prlimit(g.cmd.Process.Pid, unix.RLIMIT_FSIZE, nil, &before))
	must(t, unix.Prlimit(g.cmd.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Max: before.Max}, nil))
	return func() { must(t, unix.Prlimit(g.cmd.Process.Pid, unix.RLIMIT_FSIZE, &before, nil)) }
}

func lockLedger(t *testing.T, g *gateway) (mend func()) {
	db := ledgertest.Connect(t, g.ledgerFile())
	db.SetMaxOpenConns(1)
	// A busy gateway leaves few gaps between its commits.
	eventually(t, "the test has the lock", func() bool {
		_, err := db.ExecContext(t.Context(), "PRAGMA busy_timeout = 0; BEGIN IMMEDIATE")
		return err == nil
	})
	return func() { must(t, db.Close()) }
}

func TestALedgerThatIsMovedAwayStopsTheGateway(t *testing.T) {
	g := startGateway(t, fmt.Sprintf(scriptedConfig, startProvider(t).url))
	first := g.ask(t, clientKey, chat("echo", false))

	must(t, os.Rename(g.ledgerFile(), g.ledgerFile()+".away"))
	eventually(t, "the gateway is not ready", func() bool { return !answers(g.url + "/readyz") })
	load := startLoad(t, 16, clientKey, "echo", g) // Enough to need new connections to the file.
	load.await(t, 200, "refused", hasCode("ledger_unavailable"))
	answered := only(load.stop(), reply.whole)
	if _, err := os.Stat(g.ledgerFile()); err == nil || len(answered) > 0 {
		t.Error("the gateway went on with a new ledger")
	}
	must(t, os.Rename(g.ledgerFile()+".away", g.ledgerFile()))
	eventually(t, "the gateway is ready", func() bool { return answers(g.url + "/readyz") })

	replies := []reply{first, g.ask(t, clientKey, chat("echo", false))}
	wantAllWhole(t, replies)
	wantRows(t, g.ledger(t), replies)
}

func TestADamagedLedgerIsLeftAsItIs(t *testing.T) {
	const page = 4096
	provider := startProvider(t)
	g := startGateway(t, fmt.Sprintf(scriptedConfig, provider.url))
	load := startLoad(t, 8, clientKey, "echo", g)
	load.await(t, 500, "whole", reply.whole)
	early := load.stop()[0].id()
	g.terminate(t)
	healthy, err := os.ReadFile(g.ledgerFile())
	must(t, err)
	wantUntouched := func(t *testing.T, damaged []byte) {
		if now, err := os.ReadFile(g.ledgerFile()); err != nil || !bytes.Equal(now, damaged) {
			t.Errorf("the damaged file has changed (%v)", err)
		}
	}

	for name, damaged := range map[string][]byte{
		"another kind of file": []byte(strings.Repeat("These are somebody's notes.\n", 500)),
		"cut short":            healthy[:len(healthy)/2/page*page],
		"all but the header":   append(bytes.Clone(healthy[:100]), bytes.Repeat([]byte{0xab}, len(healthy)-100)...),
	} {
		t.Run(name, func(t *testing.T) {
			must(t, os.WriteFile(g.ledgerFile(), damaged, 0o600))
			serve := g.command("serve")
			out, _ := serve.CombinedOutput()
			if serve.ProcessState.ExitCode() != 2 || !bytes.Contains(out, []byte("restore a backup")) || !bytes.Contains(out, []byte("ledger.db")) {
				t.Errorf("osr serve ended with %v and printed %s; want the file and the fix", serve.ProcessState, out)
			}
			wantUntouched(t, damaged)
		})
	}

	t.Run("one old page", func(t *testing.T) {
		damaged := bytes.Clone(healthy)
		for start := 0; start < len(damaged); start += page {
			// A page with whole rows has the id beside the name of a column's value.
			if p := damaged[start : start+page]; bytes.Contains(p, []byte(early)) && bytes.Contains(p, []byte(`"attempts"`)) {
				clear(p)
			}
		}
		must(t, os.WriteFile(g.ledgerFile(), damaged, 0o600))
		if out, err := g.command("ledger", "verify").CombinedOutput(); err == nil || !bytes.Contains(out, []byte("damaged")) {
			t.Errorf("osr ledger verify: %v, %s; want the damage found", err, out)
		}

		// The gateway may meet the damage as it starts, or else when that row is asked for.
		address := g.configure(t)
		g.server = launch(t, g.command("serve"), address)
		eventually(t, "the gateway is not ready", func() bool {
			send(t, g.url+"/v1/requests/"+early, clientKey, "")
			return g.ended() || send(t, g.url+"/readyz", "", "").status == http.StatusServiceUnavailable
		})
		calls := len(provider.requests())
		if r := g.ask(t, clientKey, chat("echo", false)); r.whole() || len(provider.requests()) != calls {
			t.Errorf("the reply is %v, want no call", r)
		}
		_ = g.cmd.Process.Signal(syscall.SIGTERM) // It may have ended already.
		<-g.exited
		if !strings.Contains(g.printed(), "restore a backup") {
			t.Error("the log does not give the fix")
		}
		wantUntouched(t, damaged)
	})
}
