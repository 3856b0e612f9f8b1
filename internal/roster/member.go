package roster

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"time"

	"osr/catalogue"
	"osr/configs"
	"osr/internal/atomicfile"
	"osr/internal/peer"
	"osr/internal/peer/agent"
	"osr/internal/peer/mcpclient"
	"osr/internal/provider"
)

const (
	storeVersion = 1
	// A card is read again after cardLife or, if that fails, after a pause that doubles up to longestRetry.
	cardLife, longestRetry = 5 * time.Minute, 30 * time.Second
)

// An access is all that decides how a peer is reached.
type access struct {
	id   string
	kind catalogue.Kind
	mcpclient.Server
}

func accessTo(p *configs.Peer, transport http.RoundTripper, maxBody int64) access {
	address := peer.Address{URL: p.URL, Header: http.Header{}, Transport: transport, MaxBody: maxBody}
	for name, value := range p.Headers {
		address.Header.Set(name, strings.ReplaceAll(value, "{key}", strings.TrimSpace(os.Getenv(p.APIKeyEnv))))
	}
	return access{p.ID, p.Entry.Kind, mcpclient.Server{Command: p.Command, Dir: p.Dir, Env: p.Env, Address: address}}
}

func (a access) same(other access) bool {
	// Transports are in use, so they can only be compared by identity.
	return a.Transport == other.Transport && reflect.DeepEqual(a, other)
}

// A member is a peer, with a client of one kind or the other.
type member struct {
	access access
	server *mcpclient.Client
	agent  *agent.Client
	// file keeps what it said.
	file string
	// answered is closed once it has first been asked, whatever came of that.
	answered chan struct{}

	// The roster's lock guards the rest. unread is why file could not be read.
	said     description
	unread   error
	down     bool
	unfollow context.CancelFunc
	followed time.Time
	asked    bool
}

// A description is what a peer says that it offers. Its Version is 0 until it has said so.
type description struct {
	Version int              `json:"version"`
	Tools   []mcpclient.Tool `json:"tools,omitempty"`
	Card    agent.Card       `json:"card,omitzero"`
}

func newMember(a access, dataDir string) *member {
	// Another command or address may offer other things under the same id.
	identity := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q", a.id, a.kind, a.Command, a.URL))
	m := &member{access: a, answered: make(chan struct{}), file: filepath.Join(dataDir, "peers", fmt.Sprintf("%x.json", identity[:12]))}
	if a.kind == catalogue.Agent {
		m.agent = agent.New(a.Address)
	} else {
		m.server = mcpclient.New(a.Server)
	}
	m.said, m.unread = load(m.file)
	return m
}

func (m *member) ask(ctx context.Context) (said description, err error) {
	said.Version = storeVersion
	if m.agent != nil {
		said.Card, err = m.agent.Card(ctx)
	} else {
		said.Tools, err = m.server.Tools(ctx)
	}
	return said, err
}

func (m *member) follow(ctx context.Context, report func(description, error)) {
	if m.server != nil {
		m.server.Follow(ctx, func(tools []mcpclient.Tool, err error) { report(description{Version: storeVersion, Tools: tools}, err) })
		return
	}
	for wait := time.Duration(0); pause(ctx, wait); {
		said, err := m.ask(ctx)
		if ctx.Err() != nil {
			return
		}
		report(said, err)
		if err == nil {
			wait = cardLife
		} else {
			wait = min(2*wait+time.Second, longestRetry)
		}
	}
}

func (m *member) close() {
	if m.unfollow != nil {
		m.unfollow()
	}
	if m.server != nil {
		m.server.Close()
	}
}

var errNewer = errors.New("from a newer osr")

func load(file string) (description, error) {
	var d description
	text, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return d, nil
	}
	if err == nil {
		err = json.Unmarshal(text, &d)
	}
	if d.Version > storeVersion {
		err = fmt.Errorf("it is of version %d, %w; upgrade osr, or delete %s", d.Version, errNewer, file)
	}
	if err != nil {
		return description{}, err
	}
	return d, nil
}

// store replaces the file whole, since a command may be reading it.
func (d description) store(file string) error {
	if _, err := load(file); errors.Is(err, errNewer) {
		return err
	}
	text, err := json.Marshal(d)
	if err != nil {
		return err
	}
	return atomicfile.Write(file, text, 0o600)
}

// explained adds the cause to a failure to list, which cannot quote a user.
func explained(err error) error {
	failure, ok := errors.AsType[*provider.Failure](err)
	if !ok || failure.Err == nil {
		return err
	}
	return fmt.Errorf("%w: %w", failure, failure.Err)
}
