package configs

import (
	"time"

	"go.yaml.in/yaml/v3"
)

// The types in this file mirror the file as it is written. A pointer or a nil
// list stands for a setting that was left out. Each embeds its place, so that
// a mistake found later can still name its line.
//
// A new key also goes in osr.schema.json and docs/configuration.md, as tests insist.

type fileSpec struct {
	place
	Listen    string         `yaml:"listen"`
	DataDir   pathname       `yaml:"data_dir"`
	Database  string         `yaml:"database"`
	Auth      string         `yaml:"auth"`
	Hosts     []string       `yaml:"hosts"`
	TLS       *tlsSpec       `yaml:"tls"`
	Dashboard dashboardSpec  `yaml:"dashboard"`
	Providers []providerSpec `yaml:"providers"`
	Catalogue []entrySpec    `yaml:"catalogue"`
	Corpora   []corpusSpec   `yaml:"corpora"`
	Servers   []serverSpec   `yaml:"mcp_servers"`
	Skills    []skillsSpec   `yaml:"skills"`
	Agents    []agentSpec    `yaml:"agents"`
	Routing   routingSpec    `yaml:"routing"`
	Rules     []ruleSpec     `yaml:"rules"`
	Guard     guardSpec      `yaml:"guard"`
	Keys      []keySpec      `yaml:"keys"`
	Ledger    ledgerSpec     `yaml:"ledger"`
	Responses responsesSpec  `yaml:"responses"`
	Toolbox   toolboxSpec    `yaml:"toolbox"`
	Judge     *judgeSpec     `yaml:"judge"`
	Timeouts  timeoutsSpec   `yaml:"timeouts"`
	Limits    limitsSpec     `yaml:"limits"`
}

type tlsSpec struct {
	place
	CertFile pathname `yaml:"cert_file"`
	KeyFile  pathname `yaml:"key_file"`
}

type dashboardSpec struct {
	place
	PublicRankings bool   `yaml:"public_rankings"`
	Notice         string `yaml:"notice"`
}

type providerSpec struct {
	place
	ID              string       `yaml:"id"`
	Type            string       `yaml:"type"`
	BaseURL         string       `yaml:"base_url"`
	APIKeyEnv       string       `yaml:"api_key_env"`
	APIKeyFile      pathname     `yaml:"api_key_file"`
	StoresResponses *bool        `yaml:"stores_responses"`
	APIs            []string     `yaml:"apis"`
	Region          string       `yaml:"region"`
	OnPrem          bool         `yaml:"on_prem"`
	LimitField      string       `yaml:"limit_field"`
	Timeouts        timeoutsSpec `yaml:"timeouts"`
}

type entrySpec struct {
	place
	ID             string     `yaml:"id"`
	Kind           string     `yaml:"kind"`
	Description    string     `yaml:"description"`
	Provider       string     `yaml:"provider"`
	Model          string     `yaml:"model"`
	APIs           []string   `yaml:"apis"`
	Region         string     `yaml:"region"`
	OnPrem         *bool      `yaml:"on_prem"`
	Price          *priceSpec `yaml:"price"`
	Quality        *share     `yaml:"quality"`
	Safety         *share     `yaml:"safety"`
	LatencyMS      *amount    `yaml:"latency_ms"`
	ContextWindow  count      `yaml:"context_window"`
	MaxOutput      count      `yaml:"max_output"`
	Capabilities   []string   `yaml:"capabilities"`
	TokenMargin    *amount    `yaml:"token_margin"`
	MaxConcurrency count      `yaml:"max_concurrency"`
	Fallbacks      []string   `yaml:"fallbacks"`
	Examples       []string   `yaml:"examples"`
	InputSchema    yaml.Node  `yaml:"input_schema"`

	HTTP *searchAPISpec  `yaml:"http"`
	MCP  *searchToolSpec `yaml:"mcp"`
}

type priceSpec struct {
	place
	ratesSpec
	PerCall *amount    `yaml:"per_call"`
	Tiers   []tierSpec `yaml:"tiers"`
}

type tierSpec struct {
	place
	ratesSpec
	Above count `yaml:"above"`
}

type ratesSpec struct {
	Input       *amount `yaml:"input"`
	CachedInput *amount `yaml:"cached_input"`
	CacheWrite  *amount `yaml:"cache_write"`
	Output      *amount `yaml:"output"`
}

type routingSpec struct {
	place
	Mode    string      `yaml:"mode"`
	Weights weightsSpec `yaml:"weights"`
	Explore *share      `yaml:"explore"`
	Retries *count      `yaml:"retries"`
	Aliases []aliasSpec `yaml:"aliases"`
}

type weightsSpec struct {
	place
	Quality *amount `yaml:"quality"`
	Cost    *amount `yaml:"cost"`
	Speed   *amount `yaml:"speed"`
	Safety  *amount `yaml:"safety"`
}

type aliasSpec struct {
	place
	Name string `yaml:"name"`
	To   string `yaml:"to"`
}

type ruleSpec struct {
	place
	Name      string      `yaml:"name"`
	When      *whenSpec   `yaml:"when"`
	Require   requireSpec `yaml:"require"`
	Otherwise string      `yaml:"otherwise"`
}

type whenSpec struct {
	place
	PII       []string            `yaml:"pii"` // true, false, or types.
	Injection *bool               `yaml:"injection"`
	Key       []string            `yaml:"key"`
	Kind      []string            `yaml:"kind"`
	Header    map[string][]string `yaml:"header"`
}

type requireSpec struct {
	place
	OnPrem     *bool    `yaml:"on_prem"`
	Region     []string `yaml:"region"`
	Provider   []string `yaml:"provider"`
	Entry      []string `yaml:"entry"`
	MinSafety  *share   `yaml:"min_safety"`
	MinQuality *share   `yaml:"min_quality"`
	MaxCostUSD *amount  `yaml:"max_cost_usd"`
}

type guardSpec struct {
	place
	PII                string        `yaml:"pii"`
	Injection          string        `yaml:"injection"`
	Media              string        `yaml:"media"`
	Types              []string      `yaml:"types"`
	Profile            string        `yaml:"profile"`
	AllowValues        []string      `yaml:"allow_values"`
	AllowDomains       []string      `yaml:"allow_domains"`
	Patterns           []patternSpec `yaml:"patterns"`
	InjectionThreshold *share        `yaml:"injection_threshold"`
	SecondOpinion      *opinionSpec  `yaml:"second_opinion"`
}

type opinionSpec struct {
	place
	Entry      string `yaml:"entry"`
	Classifier bool   `yaml:"classifier"`
}

type patternSpec struct {
	place
	Type   string   `yaml:"type"`
	Regexp string   `yaml:"regexp"`
	Terms  []string `yaml:"terms"`
}

type keySpec struct {
	place
	Name    string      `yaml:"name"`
	Mode    string      `yaml:"mode"`
	Weights weightsSpec `yaml:"weights"`
	Guard   guardSpec   `yaml:"guard"`
}

type ledgerSpec struct {
	place
	Baseline      string `yaml:"baseline"`
	Capture       bool   `yaml:"capture"`
	RetentionDays count  `yaml:"retention_days"`
}

type responsesSpec struct {
	place
	History string        `yaml:"history"`
	Keep    time.Duration `yaml:"keep"`
	MaxMiB  *amount       `yaml:"max_mib"`
}

type judgeSpec struct {
	place
	Entry  string `yaml:"entry"`
	Sample *share `yaml:"sample"`
}

type timeoutsSpec struct {
	place
	Queue      time.Duration `yaml:"queue"`
	Connect    time.Duration `yaml:"connect"`
	FirstToken time.Duration `yaml:"first_token"`
	Idle       time.Duration `yaml:"idle"`
}

type limitsSpec struct {
	place
	MaxBodyMiB  *amount       `yaml:"max_body_mib"`
	MaxHeldMiB  *amount       `yaml:"max_held_mib"`
	MaxRequests *count        `yaml:"max_requests"`
	Drain       time.Duration `yaml:"drain"`
}

type corpusSpec struct {
	place
	ID          string   `yaml:"id"`
	Path        pathname `yaml:"path"`
	Description string   `yaml:"description"`
	Region      string   `yaml:"region"`
	OnPrem      bool     `yaml:"on_prem"`
	Embedding   string   `yaml:"embedding"`
	ModelFolder pathname `yaml:"model_folder"`
}

type searchAPISpec struct {
	place
	hitsSpec
	URL       string            `yaml:"url"`
	Body      string            `yaml:"body"`
	Headers   map[string]string `yaml:"headers"`
	APIKeyEnv string            `yaml:"api_key_env"`
	Timeout   time.Duration     `yaml:"timeout"`
}

type searchToolSpec struct {
	place
	hitsSpec
	Server    string `yaml:"server"`
	Tool      string `yaml:"tool"`
	Arguments string `yaml:"arguments"`
}

type hitsSpec struct {
	Results string     `yaml:"results"`
	Fields  fieldsSpec `yaml:"fields"`
}

type fieldsSpec struct {
	place
	Path  string `yaml:"path"`
	Title string `yaml:"title"`
	Text  string `yaml:"text"`
	Date  string `yaml:"date"`
}

type peerSpec struct {
	ID        string            `yaml:"id"`
	URL       string            `yaml:"url"`
	Headers   map[string]string `yaml:"headers"`
	APIKeyEnv string            `yaml:"api_key_env"`
	Timeout   time.Duration     `yaml:"timeout"`
	Region    string            `yaml:"region"`
	OnPrem    bool              `yaml:"on_prem"`
	Price     *callPriceSpec    `yaml:"price"`
	Safety    *share            `yaml:"safety"`
	LatencyMS *amount           `yaml:"latency_ms"`
}

type callPriceSpec struct {
	place
	PerCall *amount `yaml:"per_call"`
}

type serverSpec struct {
	place
	peerSpec
	Command []string          `yaml:"command"`
	Env     map[string]string `yaml:"env"`
	PassEnv []string          `yaml:"pass_env"`
	Allow   []string          `yaml:"allow"`
}

type agentSpec struct {
	place
	peerSpec
	Description string `yaml:"description"`
	Auto        bool   `yaml:"auto"`
}

type skillsSpec struct {
	place
	ID     string   `yaml:"id"`
	Path   pathname `yaml:"path"`
	Region string   `yaml:"region"`
}

type toolboxSpec struct {
	place
	Chat          string        `yaml:"chat"`
	MaxSteps      *count        `yaml:"max_steps"`
	Reader        string        `yaml:"reader"`
	OffloadTokens *count        `yaml:"offload_tokens"`
	Keep          time.Duration `yaml:"keep"`
	MaxMiB        *amount       `yaml:"max_mib"`
}

// A pathname is that of a file or a folder, which the decoder checks for what a shell would have done to it.
type pathname string

// Numbers are typed by their range, which the decoder checks.
type (
	share  float64 // From 0 to 1.
	amount float64 // 0 or more.
	count  int     // 0 or more.
)

// or returns the setting, or fallback if it was left out.
func or[N share | amount | count](setting *N, fallback float64) float64 {
	if setting == nil {
		return fallback
	}
	return float64(*setting)
}
