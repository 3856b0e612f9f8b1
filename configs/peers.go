package configs

import (
	"cmp"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"osr/catalogue"
	"osr/router"
)

// A Peer is an MCP server or an agent.
type Peer struct {
	ID string
	// URL is "" for a server that runs as a child process.
	URL string
	// The values of Headers may hold {key}, for the value of the variable APIKeyEnv.
	Headers   map[string]string
	APIKeyEnv string
	// Command is a child's program and arguments. It runs in Dir, with Env as its whole environment.
	Command, Env []string
	Dir          string
	// Timeout bounds one call.
	Timeout time.Duration

	// Entry is an agent's entry, or what all of a server's tools have in common.
	Entry catalogue.Entry
	// Allow holds patterns for the names of the tools that a server may offer. If nil, it may offer any.
	Allow []string
	// Auto lets an agent answer requests for the model "auto".
	Auto bool
}

// Allows reports whether a server may offer the tool.
func (p *Peer) Allows(tool string) bool {
	return p.Allow == nil || slices.ContainsFunc(p.Allow, func(pattern string) bool {
		matches, _ := path.Match(pattern, tool) // Load has checked the pattern.
		return matches
	})
}

// A SkillFolder is a folder of skills.
type SkillFolder struct {
	// ID is the prefix of a skill whose name is taken.
	ID, Path string
	// Entry is what all of its skills have in common.
	Entry catalogue.Entry
}

// Peer returns the MCP server or agent with that id, or nil.
func (c *Config) Peer(id string) *Peer {
	if i := slices.IndexFunc(c.Peers, func(p Peer) bool { return p.ID == id }); i >= 0 {
		return &c.Peers[i]
	}
	return nil
}

// With returns a copy of c that also has the entries that its servers and skill folders bring, in place of any they brought before.
func (c *Config) With(brought []catalogue.Entry) *Config {
	next := *c
	next.Entries, next.brought = slices.Concat(c.Entries[:len(c.Entries)-c.brought], brought), len(brought)
	follow := func(e *catalogue.Entry) *catalogue.Entry {
		if e != nil && c.Entry(e.ID) == e {
			return next.Entry(e.ID)
		}
		return e
	}
	next.Baseline, next.Aliases = follow(c.Baseline), slices.Clone(c.Aliases)
	for i, alias := range c.Aliases {
		next.Aliases[i].Model = follow(alias.Model)
	}
	return &next
}

// peers adds the MCP servers, the agents with their entries, and the folders of skills.
func (r *reader) peers(c *Config, file *fileSpec) {
	// Rules name them all as providers, so they share one set of ids.
	seen := map[string]int{}
	for _, provider := range file.Providers {
		seen[provider.ID] = provider.at("id")
	}
	for _, spec := range file.Servers {
		r.name(spec.place, "server", "id", spec.ID, seen)
		c.Peers = append(c.Peers, r.server(c, &spec))
	}
	for _, spec := range file.Agents {
		r.name(spec.place, "agent", "id", spec.ID, seen)
		p := r.peer(spec.place, &spec.peerSpec, catalogue.Agent, 10*time.Minute)
		r.peerURL(spec.place, &p, c.Listen)
		if c.Entry(p.ID) != nil || slices.Contains(router.Presets(), p.ID) {
			r.problem(spec.at("id"), "choose another id", "the agent %q has the name of another entry, or of a preset", p.ID)
		}
		p.Auto, p.Entry.Description, p.Entry.APIs = spec.Auto, spec.Description, []string{"chat"}
		c.Peers, c.Entries = append(c.Peers, p), append(c.Entries, p.Entry)
	}
	for _, spec := range file.Skills {
		if spec.Path == "" {
			r.problem(spec.line, "add path: FOLDER", "this folder of skills has no path")
		}
		folder := SkillFolder{Path: r.path(spec.Path)}
		absolute, _ := filepath.Abs(folder.Path) // Without it, only the name of "." is unknown.
		folder.ID = cmp.Or(spec.ID, filepath.Base(absolute))
		folder.Entry = catalogue.Entry{
			Kind: catalogue.Skill, Region: spec.Region, OnPrem: true, Quality: assumedQuality, Safety: 1, Latency: time.Millisecond,
			Estimates: []string{"quality", "latency_ms"},
		}
		c.SkillFolders = append(c.SkillFolders, folder)
	}
}

func (r *reader) peer(at place, spec *peerSpec, kind catalogue.Kind, timeout time.Duration) Peer {
	p := Peer{ID: spec.ID, URL: spec.URL, Headers: spec.Headers, APIKeyEnv: spec.APIKeyEnv, Timeout: cmp.Or(spec.Timeout, timeout)}
	p.Entry = r.entry(&entrySpec{place: at, ID: spec.ID, Kind: string(kind), Safety: spec.Safety, LatencyMS: spec.LatencyMS}, nil)
	p.Entry.Provider, p.Entry.Region, p.Entry.OnPrem = spec.ID, spec.Region, spec.OnPrem
	if spec.Price != nil {
		p.Entry.Price.PerCall = or(spec.Price.PerCall, 0)
	}

	usesKey := false
	for name, value := range p.Headers {
		usesKey = usesKey || strings.Contains(value, "{key}")
		if !httpguts.ValidHeaderFieldName(name) {
			r.problem(at.at("headers"), "write it as headers: {X-Team: legal}", "%q is not the name of a header", name)
		}
	}
	switch {
	case usesKey && p.APIKeyEnv == "":
		r.problem(at.at("headers"), "name the key's variable in api_key_env", "headers has {key}, and there is no api_key_env")
	case p.APIKeyEnv != "" && os.Getenv(p.APIKeyEnv) == "":
		// The name is not repeated, since it may well be the key itself.
		r.warn(at.at("api_key_env"), "set it before osr serve", "the variable that api_key_env names is not set, so %q may refuse osr", p.ID)
	}
	if p.APIKeyEnv != "" && !usesKey {
		p.Headers = map[string]string{"Authorization": "Bearer {key}"}
		maps.Copy(p.Headers, spec.Headers)
	}
	return p
}

func (r *reader) peerURL(at place, p *Peer, listen string) {
	switch u := webAddress(p.URL); {
	case u == nil:
		r.problem(at.at("url"), "write it in full, such as http://127.0.0.1:9000", "the url of %q is not an http or https address", p.ID)
	case u.User != nil:
		r.problem(at.at("url"), "put the key in a variable and name it in api_key_env", "the url of %q holds a credential", p.ID)
	case isSelf(u, listen):
		r.problem(at.at("url"), "give its own address", "the url of %q is osr itself", p.ID)
	}
}

func (r *reader) server(c *Config, spec *serverSpec) Peer {
	p := r.peer(spec.place, &spec.peerSpec, catalogue.Tool, 2*time.Minute)
	p.Command, p.Dir, p.Allow = spec.Command, r.path("."), spec.Allow
	switch isChild := len(p.Command) > 0; {
	case isChild == (p.URL != ""):
		r.problem(spec.line, "give either command: [PROGRAM, ARGUMENT...] or url", "the server %q needs one way to reach it", p.ID)
	case isChild && p.Headers != nil:
		r.problem(spec.line, "hand it a key through pass_env", "the server %q is a command, which takes neither headers nor api_key_env", p.ID)
	case !isChild && len(spec.Env)+len(spec.PassEnv) > 0:
		r.problem(spec.line, "hand it a key through api_key_env", "the server %q has a url, and so takes no environment", p.ID)
	case !isChild:
		r.peerURL(spec.place, &p, c.Listen)
	case len(p.Command) == 1 && strings.Contains(p.Command[0], " -"):
		r.problem(spec.at("command"), "write it as a list: [PROGRAM, ARGUMENT...]", "the command of %q is not run by a shell", p.ID)
	}
	if strings.Contains(p.ID, "/") {
		r.problem(spec.at("id"), "choose another id", "a slash parts a server's id from its tools' names, so %q cannot hold one", p.ID)
	}
	r.notEmpty(spec.place, "allow", spec.Allow)
	for _, pattern := range spec.Allow {
		if _, err := path.Match(pattern, ""); err != nil {
			r.problem(spec.at("allow"), "write a tool's name, with * for any letters", "%q is not a pattern", pattern)
		}
	}
	for _, name := range spec.PassEnv {
		if value, set := os.LookupEnv(name); set {
			p.Env = append(p.Env, name+"="+value)
		} else {
			r.warn(spec.at("pass_env"), "set it before osr serve", "a variable that pass_env names is not set, so the server %q does not get it", p.ID)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(spec.Env)) {
		p.Env = append(p.Env, name+"="+spec.Env[name])
		if !variableName.MatchString(name) {
			r.problem(spec.at("env"), "write it as env: {NAME: value}", "env has a key that is not the name of a variable")
		}
	}
	return p
}

// bringsEntries reports whether there are entries that only a server or a folder of skills can name.
func (c *Config) bringsEntries() bool {
	return len(c.SkillFolders) > 0 || slices.ContainsFunc(c.Peers, func(p Peer) bool { return p.Entry.Kind == catalogue.Tool })
}

// templates returns, for each server and folder of skills, what the entries that it brings have in common.
func (c *Config) templates() (entries []catalogue.Entry) {
	for _, p := range c.Peers {
		entries = append(entries, p.Entry)
	}
	for _, folder := range c.SkillFolders {
		entries = append(entries, folder.Entry)
	}
	return entries
}

func (c *Config) peerIDs(kinds ...catalogue.Kind) (ids []string) {
	for _, p := range c.Peers {
		if slices.Contains(kinds, p.Entry.Kind) {
			ids = append(ids, p.ID)
		}
	}
	return ids
}
