package collect

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/gofrs/flock"

	"osr/catalogue"
)

const journalVersion = 1

// A Journal is the file that remembers what has been paid for: a line of JSON
// before each call, and one after it. It holds answers, and no prompts.
type Journal struct {
	path string
	// intact is the length of the file without a last line that a crash cut short.
	intact int64
	// lock is nil for a journal that is only read.
	lock *flock.Flock

	mu      sync.Mutex
	file    *os.File
	replies map[string]reply
	spent   catalogue.Money
}

type journalHead struct {
	Version int `json:"osr_collect_journal"`
}

// A note charges a call's worst case before it is made, and corrects that
// afterwards. So a call that a crash interrupts still counts against the budget.
type note struct {
	Call   string          `json:"call"`
	Charge catalogue.Money `json:"charge_usd"`

	Line    int    `json:"line,omitempty"`
	Entry   string `json:"entry,omitempty"`
	Request string `json:"request_id,omitempty"`
	Reply   *reply `json:"reply,omitempty"`
}

type reply struct {
	Text string `json:"text"`
	catalogue.Usage
	// CutAt is the limit of osr's, in tokens, that ended the answer, and Allowed what the call could cost.
	CutAt   int             `json:"cut_at,omitempty"`
	Allowed catalogue.Money `json:"allowed_usd,omitempty"`

	// request is that of its note.
	request string
}

// OpenJournal reads a journal for a run, and keeps other runs from it until Close. Two at once would each spend the whole budget.
func OpenJournal(path string) (*Journal, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, fmt.Errorf("%w; choose another --out", err)
	}
	// The lock is a file of its own, since on Windows it would bar this process from the journal too.
	lock := flock.New(path + ".lock")
	if locked, err := lock.TryLock(); err != nil {
		return nil, fmt.Errorf("%w; choose another --out", err)
	} else if !locked {
		return nil, fmt.Errorf(`another "osr eval collect" is using %s; wait for it to end, or choose another --out`, path)
	}
	j, err := ReadJournal(path)
	if err != nil {
		(&Journal{lock: lock}).Close()
		return nil, err
	}
	j.lock = lock
	return j, nil
}

// Close lets other runs have the journal.
func (j *Journal) Close() {
	if j.lock != nil {
		// Neither failure matters: a lock ends with its process, and its file alone stops nobody.
		_ = j.lock.Unlock()
		_ = os.Remove(j.lock.Path())
	}
}

// ReadJournal reads a journal, which need not exist, for an estimate.
func ReadJournal(path string) (*Journal, error) {
	j := &Journal{path: path, replies: map[string]reply{}}
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w; choose another --out", err)
	}
	// A last line with no end was cut short by a crash. If it is also the first, this is some other file.
	if end := bytes.LastIndexByte(data, '\n'); end >= 0 {
		data = data[:end+1]
	}
	j.intact = int64(len(data))
	number := 0
	for line := range bytes.Lines(data) {
		var head journalHead
		var n note
		number++
		switch {
		case number == 1 && (json.Unmarshal(line, &head) != nil || head.Version < 1):
			return nil, fmt.Errorf(`%s is not a journal of "osr eval collect"; move it away, or choose another --out`, path)
		case head.Version > journalVersion:
			return nil, fmt.Errorf("%s is a journal of version %d, and this osr reads up to %d; upgrade osr", path, head.Version, journalVersion)
		case json.Unmarshal(line, &n) != nil:
			return nil, fmt.Errorf("%s:%d: the line is damaged; delete it, and its call will be made again", path, number)
		}
		j.apply(n)
	}
	return j, nil
}

func (j *Journal) apply(n note) {
	j.spent += n.Charge
	if n.Reply != nil {
		r := *n.Reply
		r.request = n.Request
		j.replies[n.Call] = r
	}
}

// Exists reports whether a run has begun this journal.
func (j *Journal) Exists() bool { return j.intact > 0 }

// Spent returns what all runs have cost, with calls under way or lost at their worst.
func (j *Journal) Spent() catalogue.Money {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.spent
}

func (j *Journal) reply(call string) (reply, bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	r, ok := j.replies[call]
	return r, ok
}

// whole returns a reply that can be graded.
func (j *Journal) whole(call string) (reply, bool) {
	r, ok := j.reply(call)
	return r, ok && r.CutAt == 0
}

// begin makes the journal ready for notes.
func (j *Journal) begin() (err error) {
	if err := os.Truncate(j.path, j.intact); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	j.file, err = os.OpenFile(j.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err == nil && !j.Exists() {
		err = json.NewEncoder(j.file).Encode(journalHead{journalVersion})
	}
	return err
}

func (j *Journal) write(n note) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.apply(n)
	encoder := json.NewEncoder(j.file)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(n)
}
