//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

// The README and the tour begin in an empty folder, as their readers do.
const (
	readme = "../README.md"
	tour   = "../docs/tour.md"
)

func TestTheReadmeWorksInAnEmptyFolder(t *testing.T) {
	newReader(t, t.TempDir()).follow(t, readme)
}

func TestTheTourWorksInAnEmptyFolder(t *testing.T) {
	r := newReader(t, t.TempDir())
	r.follow(t, tour)

	for _, want := range []struct {
		what   string
		server *answerer
		text   string
		got    bool
	}{
		{"the cloud", r.cloud, "Say good morning in French.", true},
		{"the cloud", r.cloud, cardNumber, false},
		{"the local model", r.rack, cardNumber, true},
		{"the local model", r.rack, "What is 17 * 23?", true},
	} {
		equal(t, fmt.Sprintf("whether %s got %q", want.what, want.text), want.server.got(want.text), want.got)
	}
	if !r.cloud.got("osr_search") && !r.rack.got("osr_search") {
		t.Error("no model was offered the corpus")
	}
}

// The other pages assume a project with a running gateway, which each gets afresh.
func TestTheManualsExamplesWork(t *testing.T) {
	project, err := txtar.ParseFile("testdata/project.txtar")
	must(t, err)
	cache := t.TempDir() // So that the embedding model is fetched once.
	for _, page := range pages(t) {
		if page == readme || page == tour || !slices.ContainsFunc(examplesOf(t, page), example.isTested) {
			continue
		}
		t.Run(strings.TrimSuffix(filepath.Base(page), ".md"), func(t *testing.T) {
			r := newReader(t, cache)
			for _, file := range project.Files {
				r.save(t, file.Name, r.addresses.Replace(string(file.Data)))
			}
			must(t, os.Symlink(tool(t, "node/node_modules"), filepath.Join(r.dir, "node_modules")))
			r.shell(t, r.addresses.Replace(string(project.Comment)))
			r.follow(t, page)
		})
	}
}
