// Package configs reads osr's configuration, checks it whole and fills in its defaults.
//
// [Load] is the only way to a valid [Config], and reports every mistake at once, as [Problems].
// docs/configuration.md explains the file's keys, and [Schema] describes them to an editor.
// Later releases may add fields to the structs here, so name the fields in literals.
package configs

import (
	"cmp"
	"path/filepath"
	"slices"
	"time"

	"osr/catalogue"
	"osr/guard"
	"osr/router"
)

// A Config is a checked configuration with every default filled in. Treat it as read-only.
type Config struct {
	// File is where it was read, or "" if it comes from the environment.
	File    string
	Listen  string
	DataDir string
	// Database is the URL of the PostgreSQL that holds the ledger, or "" for a file in DataDir. It may hold a password.
	Database string

	// AuthOptional admits clients without a key, even once keys exist and from other machines.
	AuthOptional bool
	// Hosts are the names, beside localhost and addresses, by which clients without a key may call osr.
	Hosts []string
	// TLS is nil for plain HTTP.
	TLS *TLS
	// PublicRankings opens a page of aggregates to anybody.
	PublicRankings bool
	// Notice stands at the top of every page of the dashboard.
	Notice string

	Providers []Provider
	Entries   []catalogue.Entry
	Aliases   []Alias
	Rules     []router.Rule
	// Known is the built-in list of models, with the prices stored since.
	Known *catalogue.List

	Corpora []Corpus
	// SearchAPIs holds the outside searches, by entry id.
	SearchAPIs map[string]SearchAPI

	// Peers are the MCP servers and the agents.
	Peers        []Peer
	SkillFolders []SkillFolder
	// brought counts the last of Entries that With has added.
	brought int

	// Default applies to every request whose key has no policy in Keys.
	Default Policy
	Keys    map[string]Policy

	// Explore is the largest share of spend that may go to trials.
	Explore float64
	// Retries is how often one request may call the same entry again.
	Retries int
	// MaxBody limits a request, an answer and a streamed event, in bytes.
	MaxBody int64
	// MaxRequests limits the requests under way, and MaxHeld the bytes of their bodies together.
	MaxRequests int
	MaxHeld     int64
	// Drain is how long requests under way get to finish when the gateway stops.
	Drain time.Duration

	// Baseline is the model that the team would otherwise use, or nil.
	Baseline *catalogue.Entry
	// Capture keeps requests' messages in the ledger, to export as a data set.
	Capture bool
	// Retention is how long a request's row is kept; 0 is for ever. Totals are always kept.
	Retention time.Duration

	Judge   Judge
	History History
	Toolbox Toolbox

	// Warnings are about what is valid but probably not meant.
	Warnings []Problem
}

// TLS names the PEM files of the gateway's certificate.
type TLS struct{ CertFile, KeyFile string }

// A Provider is a server that entries are called at.
type Provider struct {
	ID        string
	Type      string
	BaseURL   string
	APIKeyEnv string
	// APIKeyFile is a file that holds the key in place of a variable, or "".
	APIKeyFile string
	// StoresResponses says that it can continue a response by its id.
	StoresResponses bool
	// APIs are those that it speaks, as in catalogue.Entry.
	APIs   []string
	Region string
	OnPrem bool
	// LimitField is the name under which it honours an output limit, or "" for its type's habit.
	LimitField string
	Timeouts   Timeouts
}

// Timeouts bound the stages of one attempt.
type Timeouts struct {
	// Queue is the wait for a place under an entry's concurrency limit.
	Queue   time.Duration
	Connect time.Duration
	// FirstToken runs until a stream's first content, or until a plain answer is whole.
	FirstToken time.Duration
	// Idle is the longest gap between the events of a stream.
	Idle time.Duration
}

// An Alias lets an application keep the model name that it has always sent.
type Alias struct {
	Name string
	To   string // A preset or an entry's id.
	// Model is the model of that name, from the catalogue or else the built-in list. It may be nil.
	Model *catalogue.Entry
}

// A Policy is the part of the configuration that a key can have its own of.
type Policy struct {
	// Observe serves the model that the client named and only records what routing would have done.
	Observe bool
	Weights router.Weights
	Guard   Guard
}

// An Action is what the gateway does about a finding of the guard.
type Action string

// The actions. Mask is for personal data only.
const (
	Off   Action = "off"
	Flag  Action = "flag"
	Mask  Action = "mask"
	Block Action = "block"
)

// MediaType is the type of personal data that images, audio and files count as, if they count.
const MediaType guard.Type = "MEDIA"

// Guard says what the guard looks for and what follows from a finding.
type Guard struct {
	PII       Action
	Injection Action
	// MediaIsPersonal counts what the guard cannot read as personal data.
	MediaIsPersonal bool
	SecondOpinion   SecondOpinion
	Options         guard.Options
}

// A SecondOpinion is an entry that rules on texts whose injection score is in doubt.
type SecondOpinion struct {
	Entry string // "" if there is none.
	// Classifier says that it takes the bare text and answers with a label or a probability.
	Classifier bool
}

// History says where the turns of the Responses API are held, so that a client can continue them on any provider.
type History struct {
	Place HistoryPlace
	// Keep is how long a turn is held after its last use.
	Keep     time.Duration
	MaxBytes int64
}

// A HistoryPlace is where a History is held.
type HistoryPlace string

// The places.
const (
	InMemory   HistoryPlace = "memory"
	InDatabase HistoryPlace = "database"
	Nowhere    HistoryPlace = "off"
)

// A Judge is an entry that grades a sample of answers.
type Judge struct {
	Entry  string // "" if there is none.
	Sample float64
}

// Entry returns the entry with that id, or nil.
func (c *Config) Entry(id string) *catalogue.Entry {
	if i := slices.IndexFunc(c.Entries, func(e catalogue.Entry) bool { return e.ID == id }); i >= 0 {
		return &c.Entries[i]
	}
	return nil
}

// PricesFile returns the path of the prices that "osr catalogue update" stores.
func (c *Config) PricesFile() string { return filepath.Join(c.DataDir, "prices.json") }

// Ledger returns where the ledger is, as ledger.Open takes it.
func (c *Config) Ledger() string { return cmp.Or(c.Database, c.LedgerFile()) }

// LedgerFile returns the path of the ledger, unless Database holds it.
func (c *Config) LedgerFile() string { return filepath.Join(c.DataDir, "ledger.db") }

// EntryIDs lists the entries' ids.
func (c *Config) EntryIDs() []string {
	ids := make([]string, len(c.Entries))
	for i := range c.Entries {
		ids[i] = c.Entries[i].ID
	}
	return ids
}

func (c *Config) providerIDs() []string {
	ids := make([]string, len(c.Providers))
	for i := range c.Providers {
		ids[i] = c.Providers[i].ID
	}
	return ids
}
