package configs

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"osr/catalogue"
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
	// These, if set, override the keys listen, data_dir, database and auth.
	Listen   string
	DataDir  string
	Database string
	Auth     string

	// BuiltinPrices leaves out the newer prices that data_dir may hold.
	BuiltinPrices bool
}

// Load reads and checks a configuration. Mistakes in it come back together, as Problems.
// Only with no file does it contact anybody: a server that OPENAI_BASE_URL or OLLAMA_HOST names, for its models.
func Load(ctx context.Context, source Source) (*Config, error) {
	r := &reader{file: cmp.Or(source.File, DefaultFile)}
	var spec fileSpec
	switch text, err := os.ReadFile(r.file); {
	case errors.Is(err, fs.ErrNotExist) && source.File == "":
		r.file = ""
	case errors.Is(err, fs.ErrNotExist):
		return nil, Problems{{File: r.file, What: "no such file", Fix: `check the path, or write one with "osr init"`}}
	case err != nil:
		return nil, fmt.Errorf("read the configuration: %w; name a readable file with --config", err)
	case !r.decode(text, &spec):
		return nil, r.err()
	}

	c := &Config{File: r.file, DataDir: cmp.Or(source.DataDir, r.path(cmp.Or(spec.DataDir, ".osr")))}
	r.gateway(c, &spec, source)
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
func (r *reader) path(path pathname) string {
	if filepath.IsAbs(string(path)) {
		return string(path)
	}
	return filepath.Join(filepath.Dir(r.file), string(path))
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
		what, fix, _ := strings.Cut(err.Error(), "; ")
		return nil, Problems{{File: pricesFile, What: what, Fix: cmp.Or(fix, `delete it and run "osr catalogue update" again`)}}
	}
	return catalogue.Builtin().With(&prices), nil
}

// resolve fills c from spec, each part after those that it refers to.
func (r *reader) resolve(c *Config, spec *fileSpec) {
	r.providers(c, spec)
	r.entries(c, spec)
	r.corpora(c, spec)
	r.peers(c, spec)
	c.SearchAPIs = map[string]SearchAPI{}
	r.searchAPIs(c, spec)
	r.searchTools(c, spec)
	if c.File == "" && len(c.Providers) == 0 {
		c.Entries = c.Known.Models() // Nothing can be called, but routing can be tried.
	}
	r.policies(c, spec)
	c.Explore, c.Retries = or(spec.Routing.Explore, 0.05), int(or(spec.Routing.Retries, 2))
	r.aliases(c, spec.Routing.Aliases)
	r.rules(c, spec.Rules)
	r.toolbox(c, &spec.Toolbox)

	const longestRetention = 36500 // In days, well within what a Duration holds.
	c.Capture, c.Retention = spec.Ledger.Capture, time.Duration(min(spec.Ledger.RetentionDays, longestRetention))*24*time.Hour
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
