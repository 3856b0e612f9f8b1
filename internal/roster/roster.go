// Package roster knows the tools, skills and agents that a configuration brings to the
// catalogue. It keeps the clients of servers and agents across reloads, and follows their changes.
package roster

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"sync"
	"time"

	"osr/catalogue"
	"osr/configs"
	"osr/guard"
)

const (
	// rereadEvery is how soon a change in a folder of skills shows.
	rereadEvery = 10 * time.Second
	// patience is how long after its start a server is waited for, if nothing is known of its tools.
	patience = 10 * time.Second
)

// A Roster publishes a new Listing whenever its configuration, or what that brings, changes. It is safe for concurrent use.
type Roster struct {
	transport func(*catalogue.Entry) http.RoundTripper
	publish   func(*Listing) error
	log       *slog.Logger
	life      context.Context
	end       context.CancelFunc
	work      sync.WaitGroup

	mu        sync.Mutex
	state     state
	following bool
	// warnings have been logged.
	warnings []configs.Problem
}

// state is all that a listing is made from.
type state struct {
	config  *configs.Config
	members map[string]*member
	folders []skillFolder
	// owners gives the source that each name without a prefix has stood for.
	owners map[string]string
	// guard screens descriptions, and is nil if the guard on injection is off.
	guard *guard.Guard
}

// New returns an empty roster, which calls publish with one listing at a time. The caller must Close it.
func New(transport func(*catalogue.Entry) http.RoundTripper, publish func(*Listing) error, log *slog.Logger) *Roster {
	r := &Roster{transport: transport, publish: publish, log: log}
	r.life, r.end = context.WithCancel(context.Background())
	return r
}

// Stored lists the skills, and what the servers and agents said when they were last asked. It contacts nobody, and nothing in it can be called.
func Stored(config *configs.Config) (*Listing, error) {
	next, err := new(state).under(config, func(*catalogue.Entry) http.RoundTripper { return nil })
	if err != nil {
		return nil, err
	}
	return next.list(), nil
}

// under returns the state for another configuration. A peer that is reached as before keeps its member.
func (s *state) under(config *configs.Config, transport func(*catalogue.Entry) http.RoundTripper) (next state, err error) {
	next = state{config: config, members: map[string]*member{}, folders: readSkillFolders(config), owners: map[string]string{}}
	maps.Copy(next.owners, s.owners)
	for _, p := range config.Peers {
		access := accessTo(&p, transport(&p.Entry), config.MaxBody)
		if kept := s.members[p.ID]; kept != nil && kept.access.same(access) {
			next.members[p.ID] = kept
		} else {
			next.members[p.ID] = newMember(access, config.DataDir)
		}
	}
	if settings := config.Default.Guard; settings.Injection != configs.Off && len(config.Peers)+len(config.SkillFolders) > 0 {
		next.guard, err = guard.New(guard.Options{SkipPII: true, InjectionThreshold: settings.Options.InjectionThreshold})
	}
	return next, err
}

// Configure puts a configuration in force if publish accepts it, and otherwise changes nothing. It waits for no peer.
func (r *Roster) Configure(config *configs.Config) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	previous := r.state
	next, err := previous.under(config, r.transport)
	if err == nil {
		err = r.adopt(next)
	}
	if err != nil {
		return err
	}
	for id, m := range previous.members {
		if next.members[id] != m {
			r.work.Go(m.close)
		}
	}
	r.followMembers()
	return nil
}

func (r *Roster) adopt(next state) error {
	listing := next.list()
	if err := r.publish(listing); err != nil {
		return err
	}
	for _, warning := range listing.Warnings {
		if !slices.Contains(r.warnings, warning) {
			r.log.Warn(warning.String())
		}
	}
	r.state, r.warnings = next, listing.Warnings
	return nil
}

// update publishes a listing if change reports that it has changed something.
func (r *Roster) update(change func() bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.life.Err() != nil || !change() {
		return
	}
	if err := r.adopt(r.state); err != nil {
		r.log.Error("a change of tools, skills or agents could not be put in force", "error", err)
	}
}

// Follow starts the servers and keeps the listing up to date, in the background until Close.
func (r *Roster) Follow() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.following = true
	r.followMembers()
	r.work.Go(func() {
		for pause(r.life, rereadEvery) {
			config := r.snapshot().config
			folders := readSkillFolders(config)
			r.update(func() bool {
				changed := r.state.config == config && !reflect.DeepEqual(folders, r.state.folders)
				if changed {
					r.state.folders = folders
				}
				return changed
			})
		}
	})
}

func (r *Roster) snapshot() state {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.state
}

func (r *Roster) followMembers() {
	for _, m := range r.state.members {
		if r.following && m.unfollow == nil {
			var ctx context.Context
			ctx, m.unfollow = context.WithCancel(r.life)
			m.followed = time.Now()
			r.work.Go(func() { m.follow(ctx, func(d description, err error) { _ = r.hear(m, d, err) }) })
		}
	}
}

// hear takes in what a peer has said, or that it could not be asked. Its error is that of asking or of storing.
func (r *Roster) hear(m *member, said description, askErr error) (err error) {
	var first bool
	r.update(func() bool {
		wasDown := m.down
		first, m.asked = !m.asked, true
		m.down = askErr != nil
		if m.down {
			if !wasDown {
				r.log.Warn("a server or agent is down, and osr keeps trying it", "id", m.access.id, "error", explained(askErr))
			}
			return !wasDown
		}
		changed := !reflect.DeepEqual(said, m.said)
		m.said, m.unread = said, nil
		if changed {
			if err = said.store(m.file); err != nil {
				r.log.Warn("what a server or agent offers could not be stored for use offline", "id", m.access.id, "error", err)
			}
		}
		return changed || wasDown
	})
	if first {
		close(m.answered)
	}
	return cmp.Or(explained(askErr), err)
}

// Await waits briefly for the peers that have only just been started, and of which nothing is stored.
func (r *Roster) Await(ctx context.Context) {
	deadlines := map[*member]time.Time{}
	r.mu.Lock()
	for _, m := range r.state.members {
		if !m.asked && m.said.Version == 0 {
			deadlines[m] = m.followed.Add(patience)
		}
	}
	r.mu.Unlock()
	for m, deadline := range deadlines {
		select {
		case <-m.answered:
		case <-ctx.Done():
		case <-time.After(time.Until(deadline)):
		}
	}
}

// Refresh asks every server and agent what it offers, and stores that. It returns the failures by id.
func (r *Roster) Refresh(ctx context.Context) map[string]error {
	var mu sync.Mutex
	var asking sync.WaitGroup
	failures := map[string]error{}
	for id, m := range r.snapshot().members {
		asking.Go(func() {
			said, err := m.ask(ctx)
			if err = r.hear(m, said, err); err != nil {
				mu.Lock()
				defer mu.Unlock()
				failures[id] = err
			}
		})
	}
	asking.Wait()
	return failures
}

// Close ends the sessions and the children.
func (r *Roster) Close() {
	r.mu.Lock()
	r.end()
	for _, m := range r.state.members {
		r.work.Go(m.close)
	}
	r.mu.Unlock()
	r.work.Wait()
}

// pause waits, and reports whether ctx has outlasted that.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
