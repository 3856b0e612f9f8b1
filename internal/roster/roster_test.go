package roster_test

import (
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"osr/catalogue"
	"osr/configs"
	gt "osr/internal/gatewaytest"
	"osr/internal/roster"
)

func load(t *testing.T, dir, format string, args ...any) *configs.Config {
	t.Helper()
	file := filepath.Join(dir, configs.DefaultFile)
	gt.Must(t, os.WriteFile(file, fmt.Appendf(nil, format, args...), 0o600))
	config, err := configs.Load(t.Context(), configs.Source{File: file})
	gt.Must(t, err)
	return config
}

// start follows a configuration. Its listings are refused while they have a rule.
func start(t *testing.T, config *configs.Config) (*roster.Roster, *atomic.Pointer[roster.Listing]) {
	var latest atomic.Pointer[roster.Listing]
	r := roster.New(func(*catalogue.Entry) http.RoundTripper { return http.DefaultTransport }, func(l *roster.Listing) error {
		if len(l.Config.Rules) > 0 {
			return errors.New("refused")
		}
		latest.Store(l)
		return nil
	}, slog.New(slog.DiscardHandler))
	t.Cleanup(r.Close)
	gt.Must(t, r.Configure(config))
	r.Follow()
	r.Await(t.Context())
	return r, &latest
}

func TestWhatAServerOfferedIsKnownOffline(t *testing.T) {
	dir, server := t.TempDir(), gt.NewToolServer(t).Offer("auto", "", "").Offer("weather", "", "").Offer("a/b", "", "").Offer("mail", "", "")
	config := load(t, dir, "mcp_servers: [{id: s, url: %s}]\ncatalogue: [{id: weather, kind: tool}]", server.URL)
	r, live := start(t, config)
	r.Close()
	server.Stop()

	// A listing's own configuration can be listed again.
	stored, err := roster.Stored(live.Load().Config)
	gt.Must(t, err)
	if got, want := stored.Config.EntryIDs(), []string{"weather", "s/a/b", "s/auto", "mail", "s/weather"}; !slices.Equal(got, want) {
		t.Errorf("entries = %q, want %q", got, want)
	}
	if moved, _ := roster.Stored(load(t, dir, "mcp_servers: [{id: s, url: %s/other}]", server.URL)); len(moved.Config.Entries) > 0 {
		t.Errorf("a server at another address has the tools %q", moved.Config.EntryIDs())
	}

	files, _ := filepath.Glob(filepath.Join(config.DataDir, "peers", "*"))
	gt.Must(t, os.WriteFile(files[0], []byte(`{"version": 2, "tools": [{"name": "mail"}]}`), 0o600))
	if newer, _ := roster.Stored(config); newer.Item("mail") != nil || !strings.Contains(fmt.Sprint(newer.Warnings), "from a newer osr") {
		t.Errorf("a newer file gives %q and the warnings %v", newer.Config.EntryIDs(), newer.Warnings)
	}
}

func TestAReloadKeepsItsClientsAndARefusedOneChangesNothing(t *testing.T) {
	dir, server := t.TempDir(), gt.NewToolServer(t).Offer("mail", "", "Sent.")
	r, live := start(t, load(t, dir, "mcp_servers: [{id: s, url: %s}]", server.URL))
	client := live.Load().Server("s")
	if r.Configure(load(t, dir, "rules: [{name: r, require: {on_prem: true}}]")) == nil {
		t.Fatal("the configuration was accepted")
	}
	gt.Must(t, r.Configure(load(t, dir, "mcp_servers: [{id: s, url: %s, region: eu}]", server.URL)))
	result, err := client.Call(t.Context(), "mail", []byte("{}"))
	if l := live.Load(); result.Text != "Sent." || l.Server("s") != client || l.Config.Entry("mail").Region != "eu" {
		t.Errorf("the first client got %+v, %v; the entry is %+v", result, err, l.Config.Entry("mail"))
	}
}

func TestAKeyIsSentAndNeverStored(t *testing.T) {
	t.Setenv("TOOLS_KEY", "a-private-key")
	server := gt.NewToolServer(t).Offer("mail", "", "")
	locked := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer a-private-key" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		server.Config.Handler.ServeHTTP(w, r)
	}))
	t.Cleanup(locked.Close)
	config := load(t, t.TempDir(), "mcp_servers: [{id: keyless, url: %s}, {id: s, url: %[1]s, api_key_env: TOOLS_KEY}]", locked.URL)
	r, live := start(t, config)
	failures := r.Refresh(t.Context())
	if len(failures) != 1 || !strings.Contains(fmt.Sprint(failures["keyless"]), "status 401") || live.Load().Item("s/mail") == nil {
		t.Fatalf("failures = %v, entries = %q", failures, live.Load().Config.EntryIDs())
	}
	files, _ := filepath.Glob(filepath.Join(config.DataDir, "peers", "*"))
	if text, err := os.ReadFile(files[0]); err != nil || strings.Contains(string(text), "a-private-key") {
		t.Errorf("stored %s, %v", text, err)
	}
}
