package configs

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"osr/catalogue"
	"osr/router"
)

// DefaultFile is read when no other file is named.
const DefaultFile = "osr.yaml"

// DefaultListen is where the gateway listens unless told otherwise.
const DefaultListen = "127.0.0.1:8787"

// A Source says where a configuration comes from.
type Source struct {
	// File is the file to read. If empty it is DefaultFile or, where that does
	// not exist, the usual providers' environment variables.
	File string
	// The rest, if set, overrides the file.
	Listen   string
	DataDir  string
	Database string
	Auth     string
	// BuiltinPrices leaves out the newer prices that data_dir may hold.
	BuiltinPrices bool
}

// Load reads and checks a configuration. Mistakes in it come back together, as Problems.
func Load(ctx context.Context, source Source) (*Config, error) {
	r := &report{file: cmp.Or(source.File, DefaultFile)}
	var spec fileSpec
	switch text, err := os.ReadFile(r.file); {
	case errors.Is(err, fs.ErrNotExist) && source.File == "":
		r.file = ""
	case errors.Is(err, fs.ErrNotExist):
		return nil, Problems{{File: r.file, What: "no such file", Fix: `check the path, or write one with "osr init"`}}
	case err != nil:
		return nil, fmt.Errorf("read the configuration: %w", err)
	case !r.decode(text, &spec):
		return nil, r.err()
	}

	c := &Config{
		File:     r.file,
		Listen:   cmp.Or(source.Listen, spec.Listen, DefaultListen),
		DataDir:  cmp.Or(source.DataDir, r.path(cmp.Or(spec.DataDir, ".osr"))),
		Database: cmp.Or(source.Database, spec.Database),
		Explore:  or(spec.Routing.Explore, 0.05),
		Retries:  int(or(spec.Routing.Retries, 2)),
		Capture:  spec.Ledger.Capture,

		Retention:      time.Duration(min(spec.Ledger.RetentionDays, 36500)) * 24 * time.Hour,
		AuthOptional:   r.choice(spec.place, "auth", cmp.Or(source.Auth, spec.Auth), "required", "optional") == "optional",
		Hosts:          spec.Hosts,
		PublicRankings: spec.Dashboard.PublicRankings,
		History: History{
			Place: r.choice(spec.Responses.place, "history", spec.Responses.History, InMemory, InDatabase, Nowhere),
			Keep:  cmp.Or(spec.Responses.Keep, 24*time.Hour), MaxBytes: int64(or(spec.Responses.MaxMiB, 128) * (1 << 20)),
		},
		Notice: spec.Dashboard.Notice,
	}
	if c.Database != "" && spec.Responses.History == "" {
		c.History.Place = InDatabase // A follow-up may reach any replica.
	}
	var err error
	if source.BuiltinPrices {
		c.Known = catalogue.Builtin()
	} else if c.Known, err = knownModels(c.PricesFile()); err != nil {
		return nil, err
	}
	if c.File == "" {
		spec.Providers, spec.Catalogue = r.discover(ctx, c.Listen, c.Known)
	}
	r.resolve(c, &spec)
	if err := r.err(); err != nil {
		return nil, err
	}
	r.advise(c, &spec)
	c.Warnings = r.warnings
	return c, nil
}

// path resolves a path that the file gives.
func (r *report) path(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(r.file), path)
}

// knownModels returns the built-in list with the prices stored since.
func knownModels(pricesFile string) (*catalogue.List, error) {
	text, err := os.ReadFile(pricesFile)
	if errors.Is(err, fs.ErrNotExist) {
		return catalogue.Builtin(), nil
	}
	var prices catalogue.Prices
	if err == nil {
		err = json.Unmarshal(text, &prices)
	}
	if err != nil {
		return nil, Problems{{File: pricesFile, What: err.Error(), Fix: `delete it and run "osr catalogue update" again`}}
	}
	return catalogue.Builtin().With(&prices), nil
}

func (r *report) limits(c *Config, spec *limitsSpec) {
	body := or(spec.MaxBodyMiB, 64)
	c.MaxBody, c.MaxHeld = int64(body*(1<<20)), int64(or(spec.MaxHeldMiB, max(512, body))*(1<<20))
	c.MaxRequests, c.Drain = int(or(spec.MaxRequests, 10_000)), cmp.Or(spec.Drain, 25*time.Second)
	if c.MaxBody < 1<<10 {
		r.problem(spec.at("max_body_mib"), "allow at least 0.001", "max_body_mib leaves no room for a request")
	}
	if c.MaxHeld < c.MaxBody {
		r.problem(spec.at("max_held_mib"), "raise it, or lower max_body_mib", "max_held_mib is less than one request may be")
	}
	if c.MaxRequests == 0 {
		r.problem(spec.at("max_requests"), "allow at least 1", "max_requests admits no request")
	}
}

// resolve fills c from spec, each part after those that it refers to.
func (r *report) resolve(c *Config, spec *fileSpec) {
	_, port, err := net.SplitHostPort(c.Listen)
	if _, portErr := strconv.ParseUint(port, 10, 16); err != nil || portErr != nil {
		r.problem(spec.at("listen"), "write HOST:PORT, such as 127.0.0.1:8787", "cannot listen on %q", c.Listen)
	}
	if scheme, _, isURL := strings.Cut(c.Database, "://"); c.Database != "" && (!isURL || scheme != "postgres" && scheme != "postgresql") {
		r.problem(spec.at("database"), "write postgres://USER@HOST:PORT/DATABASE, or leave it out for a file in data_dir", "database is not a PostgreSQL URL")
	}
	for _, host := range c.Hosts {
		if host == "" || strings.ContainsAny(host, ":/* ") {
			r.problem(spec.at("hosts"), "give the bare name, such as osr.internal", "no request could match the host %q", host)
		}
	}
	r.limits(c, &spec.Limits)
	if tls := spec.TLS; tls != nil {
		if tls.CertFile == "" || tls.KeyFile == "" {
			r.problem(tls.line, "give the paths of both PEM files", "tls needs cert_file and key_file")
		}
		c.TLS = &TLS{r.path(tls.CertFile), r.path(tls.KeyFile)}
	}
	r.providers(c, spec)
	r.entries(c, spec)
	r.searches(c, spec)
	r.peers(c, spec)
	r.searchTools(c, spec)
	if c.File == "" && len(c.Providers) == 0 {
		c.Entries = c.Known.Models() // Nothing can be called, but routing can be tried.
	}
	r.policies(c, spec)
	r.aliases(c, spec.Routing.Aliases)
	r.rules(c, spec.Rules)
	r.toolbox(c, &spec.Toolbox)

	if name := spec.Ledger.Baseline; name != "" {
		if c.Baseline = c.model(name); c.Baseline == nil {
			r.known(spec.Ledger.at("baseline"), "baseline model", c.EntryIDs(), name)
		}
	}
	if judge := spec.Judge; judge != nil {
		r.modelID(c, judge.at("entry"), judge.Entry)
		c.Judge = Judge{judge.Entry, or(judge.Sample, 0.02)}
	}
}

func (r *report) aliases(c *Config, specs []aliasSpec) {
	observing := c.Default.Observe
	for _, policy := range c.Keys {
		observing = observing || policy.Observe
	}
	seen := map[string]int{}
	for _, spec := range specs {
		r.name(spec.place, "alias", "name", spec.Name, seen)
		r.known(spec.at("to"), "alias target", append(router.Presets(), c.EntryIDs()...), spec.To)
		alias := Alias{spec.Name, spec.To, c.model(spec.Name)}
		switch isRouted := slices.Contains(router.Presets(), spec.To); {
		case slices.Contains(router.Presets(), spec.Name):
			r.problem(spec.at("name"), "choose another name", "%q is osr's own name for routing", spec.Name)
		case observing && isRouted && (alias.Model == nil || c.Entry(alias.Model.ID) != alias.Model):
			r.problem(spec.at("name"), "add it to the catalogue",
				"observe mode serves the model that a client names, and no entry is %q", spec.Name)
		}
		c.Aliases = append(c.Aliases, alias)
	}
}

// model finds a model by the name that people call it: an entry's id, its
// provider's name for it, or a name in the built-in list.
func (c *Config) model(name string) *catalogue.Entry {
	if e := c.Entry(name); e != nil {
		return e
	}
	if i := slices.IndexFunc(c.Entries, func(e catalogue.Entry) bool { return e.Model == name }); i >= 0 {
		return &c.Entries[i]
	}
	if e, ok := c.Known.Find(name); ok {
		return &e
	}
	return nil
}

// modelID checks that id names an entry that osr can send a prompt to.
func (r *report) modelID(c *Config, line int, id string) {
	if r.known(line, "entry", c.EntryIDs(), id) && c.Entry(id).Kind != catalogue.Model {
		r.problem(line, "name an entry of kind model", "%q is not a model", id)
	}
}
