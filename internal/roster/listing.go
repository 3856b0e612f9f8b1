package roster

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"

	"osr/catalogue"
	"osr/configs"
	"osr/guard"
	"osr/internal/peer/agent"
	"osr/internal/peer/mcpclient"
	"osr/internal/skill"
	"osr/router"
)

// A Listing is a configuration with all that it brings, at one moment. It never changes.
type Listing struct {
	// Config has those entries after its own.
	Config   *configs.Config
	Warnings []configs.Problem
	// Unheard lists the servers whose tools are not yet known.
	Unheard []string

	items   map[string]*Item
	servers map[string]*mcpclient.Client
}

// An Item is what stands behind an entry: one of Server, Agent and Skill.
type Item struct {
	ID     string
	Server *mcpclient.Client
	Agent  *agent.Client
	Skill  *skill.Skill
	// Name is its source's own name for it.
	Name    string
	Timeout time.Duration
	// Down says that its peer did not answer when last asked.
	Down bool
}

// Item returns what stands behind an id, or nil. An id with its source's prefix will do even where none is needed.
func (l *Listing) Item(id string) *Item { return l.items[id] }

// Down reports whether the peer behind an entry is known to be down.
func (l *Listing) Down(id string) bool { return l.items[id] != nil && l.items[id].Down }

// Server returns the client of an MCP server.
func (l *Listing) Server(id string) *mcpclient.Client { return l.servers[id] }

func (l *Listing) warn(file, fix, format string, args ...any) {
	l.Warnings = append(l.Warnings, configs.Problem{File: cmp.Or(file, l.Config.File), What: fmt.Sprintf(format, args...), Fix: fix})
}

// A skillFolder is a configured folder with what it holds.
type skillFolder struct {
	configs.SkillFolder
	skills   []skill.Skill
	warnings []skill.Warning
}

func readSkillFolders(config *configs.Config) (folders []skillFolder) {
	for _, folder := range config.SkillFolders {
		skills, warnings := skill.Find(folder.Path)
		folders = append(folders, skillFolder{folder, skills, warnings})
	}
	return folders
}

// An offer is an entry that has yet to get its id.
type offer struct {
	source string
	entry  catalogue.Entry
	item   Item
}

func (o *offer) prefixed() string { return o.source + "/" + o.item.Name }

func (s *state) list() *Listing {
	l := &Listing{Config: s.config.With(nil), items: map[string]*Item{}, servers: map[string]*mcpclient.Client{}}
	var offers []offer
	for i := range s.config.Peers {
		offers = append(offers, s.offersOf(&s.config.Peers[i], l)...)
	}
	for _, folder := range s.folders {
		for _, w := range folder.warnings {
			l.warn(w.File, w.Fix, "%s", w.What)
		}
		for i := range folder.skills {
			if o := skillOffer(folder.ID, folder.Entry, &folder.skills[i]); s.admits(&o.entry, l) {
				offers = append(offers, o)
			}
		}
	}
	if len(s.config.Corpora) > 0 {
		// It is wherever the searches are that it is about.
		region := s.config.Entry(s.config.Corpora[0].ID + "/grep").Region
		template := catalogue.Entry{Kind: catalogue.Skill, Region: region, OnPrem: true, Quality: 0.7, Safety: 1, Latency: time.Millisecond}
		offers = append(offers, skillOffer("osr", template, new(skill.Searching())))
	}
	l.Config = l.Config.With(s.name(offers, l))

	for _, rule := range l.Config.Rules {
		for _, id := range rule.Require.Entries {
			if l.Config.Entry(id) == nil {
				l.warn("", `correct the name, or run "osr index"`, "the rule %q lists %q, which is no entry at present", rule.Name, id)
			}
		}
	}
	return l
}

func skillOffer(source string, entry catalogue.Entry, s *skill.Skill) offer {
	entry.ID, entry.Description = s.Name, s.Description
	return offer{source, entry, Item{Name: s.Name, Skill: s}}
}

// offersOf returns a server's tools. An agent has its entry already, and that only gets what the card says.
func (s *state) offersOf(p *configs.Peer, l *Listing) (offers []offer) {
	m := s.members[p.ID]
	if m.unread != nil {
		l.warn(m.file, `run "osr index"`, "what %q offers cannot be read: %v", p.ID, m.unread)
	}
	if m.agent != nil {
		entry := p.Entry
		entry.Description = cmp.Or(entry.Description, m.said.Card.Description)
		entry.Examples = m.said.Card.Examples
		if !s.admits(&entry, l) {
			entry = p.Entry
		}
		*l.Config.Entry(p.ID) = entry
		l.items[p.ID] = &Item{ID: p.ID, Name: p.ID, Agent: m.agent, Timeout: p.Timeout, Down: m.down}
		return nil
	}
	l.servers[p.ID] = m.server
	if m.said.Version == 0 {
		l.Unheard = append(l.Unheard, p.ID)
	}
	for _, tool := range m.said.Tools {
		if !p.Allows(tool.Name) || tool.Name == "" || strings.ContainsFunc(tool.Name, unicode.IsControl) {
			continue
		}
		entry := p.Entry
		entry.ID = tool.Name
		entry.Model = tool.Name
		entry.Description = tool.Description
		entry.InputSchema = tool.InputSchema
		if s.admits(&entry, l) {
			offers = append(offers, offer{p.ID, entry, Item{Name: tool.Name, Server: m.server, Timeout: p.Timeout, Down: m.down}})
		}
	}
	return offers
}

// admits screens what others have written about an entry. One that gives a model orders loses its safety or, if the guard blocks, its place.
func (s *state) admits(e *catalogue.Entry, l *Listing) bool {
	if s.guard == nil {
		return true
	}
	report := s.guard.Screen([]guard.Text{
		{Role: guard.Tool, Content: strings.Join(append([]string{e.ID, e.Description}, e.Examples...), "\n")},
		{Role: guard.Tool, Content: string(e.InputSchema), JSON: true},
	})
	if len(report.Injections) == 0 {
		return true
	}
	blocks, outcome := s.config.Default.Guard.Injection == configs.Block, "its safety counts as 0"
	e.Safety = 0
	if blocks {
		outcome = "it is left out"
	}
	l.warn("", "read it, and remove it unless you trust it", "the description of the %s %.100q holds a likely prompt injection, so %s", e.Kind, e.ID, outcome)
	return !blocks
}

// name gives each offer its own name as its id, or that with its source's prefix if the name is
// not its alone. A name that has stood for one source never comes to stand for another.
func (s *state) name(offers []offer, l *Listing) (entries []catalogue.Entry) {
	uses := map[string]int{}
	for _, name := range slices.Concat(router.Presets(), l.Config.EntryIDs()) {
		uses[name]++
	}
	for _, alias := range l.Config.Aliases {
		uses[alias.Name]++
	}
	configured := maps.Clone(uses)
	for _, o := range offers {
		uses[o.item.Name]++
	}
	for _, o := range offers {
		if configured[o.prefixed()] > 0 || l.items[o.prefixed()] != nil {
			l.warn("", "rename one of them", "the %s %q is left out, since another entry has its name", o.entry.Kind, o.prefixed())
			continue
		}
		name := o.item.Name
		o.entry.ID = o.prefixed()
		if uses[name] == 1 && cmp.Or(s.owners[name], o.source) == o.source && !strings.Contains(name, "/") {
			o.entry.ID, s.owners[name] = name, o.source
		}
		o.item.ID = o.entry.ID
		l.items[o.item.ID], l.items[o.prefixed()] = &o.item, &o.item
		entries = append(entries, o.entry)
	}
	return entries
}
