package upgrade

import (
	"bytes"
	"compress/gzip"
	"context"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"osr/catalogue"
	"osr/configs"
	"osr/internal/embed/embedtest"
	"osr/internal/ledgertest"
	"osr/internal/relevance"
	"osr/ledger"
	"osr/router/learn"
)

// The files of a fixture that a data_dir does not have.
const (
	postgresDump  = "postgres.sql"
	exportedState = "learned.bin"
	keySecret     = "key.txt"
)

// configuration is that of the gateway whose data_dir the fixtures are. Nothing dials its addresses.
const configuration = `
corpora: [{id: Hand book, path: docs}]
mcp_servers: [{id: office, url: "http://127.0.0.1:1/"}]
agents: [{id: travel, url: "http://127.0.0.1:2/"}]
`

// written is the time in the fixtures' ledger: two days after the start of package synctest's clock.
func written() time.Time { return time.Date(2000, 1, 3, 0, 0, 0, 0, time.UTC) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// sure takes what a call returns, as in sure(os.ReadFile(name))(t).
func sure[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		must(t, err)
		return value
	}
}

// same allows for the last digits in which processors differ.
func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty(), cmpopts.EquateApprox(1e-4, 1e-4)); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func wantRefusal(t *testing.T, err error) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), " 2") || !strings.Contains(err.Error(), "upgrade osr") {
		t.Errorf("the error is %v; want the version, and advice to upgrade", err)
	}
}

// leftAlone fails the test if use changes a file.
func leftAlone(t *testing.T, file string, use func()) {
	t.Helper()
	before := sure(os.ReadFile(file))(t)
	if use(); !bytes.Equal(sure(os.ReadFile(file))(t), before) {
		t.Errorf("%s was changed", filepath.Base(file))
	}
}

func put(t *testing.T, file string, data []byte) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(file), 0o700))
	must(t, os.WriteFile(file, data, 0o600))
}

// A site is a folder with a configuration, a corpus and a data_dir.
type site struct{ file, dataDir string }

func newSite(t *testing.T) site {
	t.Helper()
	dir := t.TempDir()
	s := site{filepath.Join(dir, configs.DefaultFile), filepath.Join(dir, ".osr")}
	put(t, s.file, []byte(configuration))
	for name, text := range map[string]string{
		"2000-01-02-leave.md": "# Leave\n\nEveryone has thirty days of holiday.\n\n## Sickness\n\nTell your manager before ten.\n",
		"ops/restart.txt":     "Drain the queue, then restart the worker.\n重启服务\n",
	} {
		file := filepath.Join(dir, "docs", name)
		put(t, file, []byte(text))
		must(t, os.Chtimes(file, time.Time{}, written().Add(12*time.Hour)))
	}
	return s
}

// restore returns a site whose data_dir is a copy of a fixture.
func restore(t *testing.T, fixture string) site { //nolint:unparam // Each version of a format adds a fixture.
	t.Helper()
	s := newSite(t)
	eachFile(t, filepath.Join("testdata", fixture), func(name string, data []byte) {
		name, zipped := strings.CutSuffix(name, ".gz")
		if zipped {
			data = sure(io.ReadAll(sure(gzip.NewReader(bytes.NewReader(data)))(t)))(t)
		}
		put(t, filepath.Join(s.dataDir, name), data)
	})
	return s
}

func eachFile(t *testing.T, dir string, visit func(name string, data []byte)) {
	t.Helper()
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			visit(name, sure(os.ReadFile(filepath.Join(dir, name)))(t))
		}
		return err
	}))
}

func (s site) config(t *testing.T) *configs.Config {
	t.Helper()
	return sure(configs.Load(t.Context(), configs.Source{File: s.file}))(t)
}

// ledger returns the location of the site's ledger. If the tests run on PostgreSQL, it first loads the dump there.
func (s site) ledger(t *testing.T) string {
	t.Helper()
	database := ledgertest.Database(t, s.file)
	if database == "" {
		return filepath.Join(s.dataDir, "ledger.db")
	}
	// Without psql's commands, the session's settings and the name of its schema, the dump goes into the test's own.
	ownSchema := regexp.MustCompile(`(?m)^(\\|SET |SELECT pg_catalog.set_config|CREATE SCHEMA ).*$|test_[0-9a-f]+\.`)
	execute(t, database, string(ownSchema.ReplaceAll(sure(os.ReadFile(filepath.Join(s.dataDir, postgresDump)))(t), nil)))
	return database
}

// execute changes a database behind osr's back.
func execute(t *testing.T, location, statement string) {
	t.Helper()
	db := ledgertest.Connect(t, location)
	defer db.Close()
	sure(db.ExecContext(t.Context(), statement))(t)
}

// column returns the texts that a query selects.
func column(t *testing.T, location, query string) (texts []string) {
	t.Helper()
	db := ledgertest.Connect(t, location)
	defer db.Close()
	rows, err := db.QueryContext(t.Context(), query)
	must(t, err)
	defer rows.Close()
	for rows.Next() {
		texts = append(texts, "")
		must(t, rows.Scan(&texts[len(texts)-1]))
	}
	must(t, rows.Err())
	return texts
}

func open(t *testing.T, location string) *ledger.Ledger {
	t.Helper()
	book := sure(ledger.Open(t.Context(), location))(t)
	t.Cleanup(func() { must(t, book.Close()) })
	return book
}

// conversations are those whose features the fixtures hold. Between them they have every kind of id.
func conversations() [][]learn.Message {
	return [][]learn.Message{
		{{Role: "user", Text: "Prove that 7 divides 8^n - 1 for every n.\n请给出证明"}},
		{{Role: "system", Text: "You answer for Acme's billing team."}, {Role: "user", Text: "Draft a polite reminder about the overdue invoice."}},
		{{Role: "user", Text: "Fix the failing test in parser.go"}, {Role: "assistant", Text: "Running it."}, {Role: "tool", Text: "Error: index out of range"}},
	}
}

func featuresOf(conversation int) *learn.Features {
	return learn.Read(conversations()[conversation], conversation == 2)
}

func priors() []learn.Prior {
	return []learn.Prior{{Entry: "big", Quality: 0.9, Latency: 2 * time.Second, Reasoning: true}, {Entry: "small", Quality: 0.6, Latency: time.Second}}
}

func tools() []catalogue.Entry {
	return []catalogue.Entry{
		{ID: "weather", Kind: catalogue.Tool, Description: "Forecasts by city", Examples: []string{"Is it sunny?"}},
		{ID: "mail", Kind: catalogue.Tool, Description: "Sends a message"},
	}
}

// newEmbedder returns an embedder with a tiny model, which is the same on every run.
func newEmbedder(t *testing.T, dataDir string) *relevance.Embedder {
	t.Helper()
	dir := embedtest.Write(t, embedtest.Tiny).Dir
	return relevance.NewEmbedder(func() (string, error) { return dir, nil }, dataDir)
}

// letters embeds a text as the counts of its letters, and notes what it was given.
type letters struct{ texts []string }

func (l *letters) Embed(_ context.Context, texts []string) (vectors [][]float32, _ error) {
	for _, text := range texts {
		vector := make([]float32, 26)
		for _, r := range strings.ToLower(text) {
			if r >= 'a' && r <= 'z' {
				vector[r-'a']++
			}
		}
		vectors, l.texts = append(vectors, vector), append(l.texts, text)
	}
	return vectors, nil
}
