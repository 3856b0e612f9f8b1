package search

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"time"

	"osr/configs"
	"osr/internal/corpus"
	"osr/internal/embed"
)

// A Library keeps corpora and embedding models open, across reloads. It is safe
// for concurrent use, and its zero value is ready.
type Library struct {
	models embed.Cache

	mu      sync.Mutex
	corpora map[string]*openCorpus
}

// An openCorpus remembers what it was opened from.
type openCorpus struct {
	*corpus.Corpus
	path     string
	info     fs.FileInfo
	excluded []string
}

// Open returns a corpus of the configuration. It is opened anew if another folder has taken
// its folder's place, if it has other paths to leave out, or if its index has been deleted.
func (l *Library) Open(config *configs.Config, c *configs.Corpus) (*corpus.Corpus, error) {
	const grace = 10 * time.Minute // For the searches that are still using the old one.
	info, err := os.Stat(c.Path)
	if err != nil {
		return nil, fmt.Errorf("%w; correct the path of the corpus %q", err, c.ID)
	}
	excluded, err := leftOut(config, c)
	if err != nil {
		return nil, fmt.Errorf("open the corpus %q: %w", c.ID, err)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	old := l.corpora[c.ID]
	if old != nil && old.path == c.Path && os.SameFile(old.info, info) && slices.Equal(old.excluded, excluded) && !old.LostIndex() {
		return old.Corpus, nil
	}
	opened, err := corpus.Open(c.Path, indexPath(config, c), excluded...)
	if err != nil {
		return nil, fmt.Errorf("open the corpus %q: %w", c.ID, err)
	}
	if old != nil {
		time.AfterFunc(grace, func() { _ = old.Close() }) // Nobody is left to tell.
	}
	if l.corpora == nil {
		l.corpora = map[string]*openCorpus{}
	}
	l.corpora[c.ID] = &openCorpus{opened, c.Path, info, excluded}
	return opened, nil
}

var unsafeInName = regexp.MustCompile(`[^A-Za-z0-9_-]+`)

// indexPath names a file for a corpus. An id is any text, and file systems may not tell its cases apart.
func indexPath(config *configs.Config, c *configs.Corpus) string {
	digest := sha256.Sum256([]byte(c.ID))
	return filepath.Join(config.IndexDir(), fmt.Sprintf("%.40s-%x.db", unsafeInName.ReplaceAllString(c.ID, "_"), digest[:4]))
}

// Model returns the model that embeds a corpus in process. It is not fetched if it is missing.
func (l *Library) Model(c *configs.Corpus) (corpus.Model, error) {
	dir := c.ModelFolder
	if dir == "" {
		var err error
		if dir, err = embed.DefaultDir(); err != nil {
			return corpus.Model{}, err
		}
	}
	model, err := l.models.Open(dir)
	if errors.Is(err, embed.ErrMissing) && c.ModelFolder != "" {
		err = fmt.Errorf("%s holds no embedding model; correct the model_folder of the corpus %q", dir, c.ID)
	}
	if err != nil {
		return corpus.Model{}, err
	}
	return corpus.Model{Name: model.Name(), Embedder: model}, nil
}

// Close closes the corpora. No search may be under way.
func (l *Library) Close() (err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, c := range l.corpora {
		err = errors.Join(err, c.Close())
	}
	clear(l.corpora)
	return err
}
