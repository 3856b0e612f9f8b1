package reload_test

import (
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"osr/configs"
	"osr/internal/reload"
)

// A gateway is watched under a test's clock, with real files.
type gateway struct {
	t       *testing.T
	file    string
	signals chan os.Signal

	mu      sync.Mutex
	config  *configs.Config
	reloads int
	log     string
}

func (g *gateway) Config() *configs.Config {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.config
}

func (g *gateway) Reload(config *configs.Config) error {
	if config.Entry("unusable") != nil {
		return errors.New("the engine cannot use it")
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.config, g.reloads = config, g.reloads+1
	return nil
}

func (g *gateway) Write(line []byte) (int, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.log += string(line)
	return len(line), nil
}

func (g *gateway) must(err error) {
	g.t.Helper()
	if err != nil {
		g.t.Fatal(err)
	}
}

// save writes a file, dated by the test's clock.
func (g *gateway) save(file, text string) {
	g.t.Helper()
	g.must(errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, []byte(text), 0o600), os.Chtimes(file, time.Now(), time.Now())))
}

// want lets a second pass, and checks the entry in force, the reloads so far and a part of the log.
func (g *gateway) want(entry string, reloads int, logged string) {
	g.t.Helper()
	time.Sleep(time.Second)
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.config.Entry(entry) == nil || g.reloads != reloads || !strings.Contains(g.log, logged) {
		g.t.Errorf("after %d reloads the entries are %q; want %d, %q, and %q in the log:\n%s", g.reloads, g.config.EntryIDs(), reloads, entry, logged, g.log)
	}
}

func with(entry string) string { return "catalogue: [{id: " + entry + ", kind: tool}]\n" }

// watching runs a test on a gateway that has loaded the entry "old". early runs before the watch begins.
func watching(t *testing.T, name string, early, test func(*gateway)) {
	t.Run(name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			g := &gateway{t: t, file: filepath.Join(t.TempDir(), configs.DefaultFile), signals: make(chan os.Signal)}
			g.save(g.file, with("old"))
			source, loadedAt := configs.Source{File: g.file}, time.Now()
			config, err := configs.Load(t.Context(), source)
			g.must(err)
			g.config = config
			if time.Sleep(time.Millisecond); early != nil {
				early(g)
			}
			go reload.Watch(t.Context(), g, source, loadedAt, g.signals, slog.New(slog.NewTextHandler(g, nil)))
			synctest.Wait()
			test(g)
		})
	})
}

func TestAChangeTakesEffectOnceWithinASecond(t *testing.T) {
	for name, change := range map[string]func(*gateway){
		"written in place": func(g *gateway) { g.save(g.file, with("new")) },
		"renamed over, with the old size and date": func(g *gateway) {
			old, err := os.Stat(g.file)
			g.must(err)
			g.save(g.file+"~", with("new"))
			g.must(errors.Join(os.Chtimes(g.file+"~", old.ModTime(), old.ModTime()), os.Rename(g.file+"~", g.file)))
		},
		"a swapped link": func(g *gateway) {
			g.save(g.file+".2", with("new"))
			g.must(errors.Join(os.Symlink(g.file+".2", g.file+"~"), os.Rename(g.file+"~", g.file)))
		},
		"written slowly, with valid halves": func(g *gateway) {
			for i := range 10 {
				g.save(g.file, with("half")+strings.Repeat("\n", i))
				time.Sleep(70 * time.Millisecond)
			}
			g.save(g.file, with("new"))
		},
	} {
		watching(t, name, nil, func(g *gateway) {
			g.want("old", 0, "")
			change(g)
			g.want("new", 1, "reloaded the configuration")
			g.want("new", 1, "")
		})
	}
}

func TestOtherCausesOfAReload(t *testing.T) {
	watching(t, "a change while osr starts", func(g *gateway) { g.save(g.file, with("new")) }, func(g *gateway) { g.want("new", 1, "") })
	watching(t, "a signal", nil, func(g *gateway) {
		g.signals <- syscall.SIGHUP
		g.want("old", 1, "")
	})
}

func TestABadChangeLeavesTheOldConfigurationAndSaysWhy(t *testing.T) {
	saving := func(text string) func(*gateway) { return func(g *gateway) { g.save(g.file, text) } }
	for why, change := range map[string]func(*gateway){
		"osr.yaml:2: unknown key":  saving(with("new") + "rulez: []"),
		"the file is empty":        saving(""),
		"no such file":             func(g *gateway) { g.must(os.Remove(g.file)) },
		"listen, data_dir":         saving(with("new") + "listen: 127.0.0.1:1"),
		"cannot change while osr":  saving(with("new") + "data_dir: elsewhere"),
		"the use of tls":           saving(with("new") + "tls: {cert_file: a, key_file: b}"),
		"the engine cannot use it": saving(with("unusable")),
		"prices.json":              func(g *gateway) { g.save(g.Config().PricesFile(), "{") },
	} {
		watching(t, why, nil, func(g *gateway) {
			change(g)
			g.want("old", 0, why)
			g.must(os.RemoveAll(g.Config().PricesFile()))
			g.save(g.file, with("mended"))
			g.want("mended", 1, "")
		})
	}
}
