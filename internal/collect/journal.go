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

	"osr/catalogue"
)

const journalVersion = 1

// A Journal is the file that remembers what has been paid for: a line of JSON
// before each call, and one after it. It holds answers, and no prompts.
type Journal struct {
	path string
	// intact is the length of the file without a last line that a crash cut short.
	intact int64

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
}

// ReadJournal reads a journal, which need not exist. Nothing is written before the first call.
func ReadJournal(path string) (*Journal, error) {
	j := &Journal{path: path, replies: map[string]reply{}}
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	data = data[:bytes.LastIndexByte(data, '\n')+1]
	j.intact = int64(len(data))
	number := 0
	for line := range bytes.Lines(data) {
		var head journalHead
		var n note
		switch number++; {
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
		j.replies[n.Call] = *n.Reply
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

// open makes the journal ready for notes.
func (j *Journal) open() (err error) {
	if err := os.MkdirAll(filepath.Dir(j.path), 0o700); err != nil {
		return err
	}
	if err := os.Truncate(j.path, j.intact); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if j.file, err = os.OpenFile(j.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600); err == nil && !j.Exists() {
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
