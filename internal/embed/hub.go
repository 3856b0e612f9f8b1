package embed

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const (
	defaultHub      = "https://huggingface.co"
	defaultRevision = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
	// stallLimit is how long a download may go without a byte.
	stallLimit = 2 * time.Minute
)

// A hubFile is one file of a model.
type hubFile struct{ name, sha256 string }

// defaultFiles lists the default model's files, the largest last.
func defaultFiles() []hubFile {
	return []hubFile{
		{name: configFile, sha256: "953f9c0d463486b10a6871cc2fd59f223b2c70184f49815e7efbcab5d8908b41"},
		{name: sentenceFile, sha256: "fc1993fde0a95c24ec6c022539d41cf6e2f7c9721e5415d6fb6897472a9cd4b7"},
		{name: modulesFile, sha256: "84e40c8e006c9b1d6c122e02cba9b02458120b5fb0c87b746c41e0207cf642cf"},
		{name: poolingFile, sha256: "4be450dde3b0273bb9787637cfbd28fe04a7ba6ab9d36ac48e92b11e350ffc23"},
		{name: tokenizerFile, sha256: "be50c3628f2bf5bb5e3a7f17b1f74611b2561a3a27eeab05e5aa30f411572037"},
		{name: weightsFile, sha256: "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db"},
	}
}

// DefaultDir returns the folder in the user's cache for the default model, whether or not it has been fetched.
// Fetch replaces a folder that fails its checksums, so a release that takes another revision has to take another folder.
func DefaultDir() (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("%w (it has no cache folder: %w)", ErrMissing, err)
	}
	return filepath.Join(cache, "osr", "models", filepath.FromSlash(Default)), nil
}

// Fetch downloads the default model from the hub, or from the mirror that HF_ENDPOINT names, and returns its [DefaultDir].
// It contacts nobody if the model is already there and sound. The folder appears whole or not at all.
// If progress is not nil, it is told the bytes of the weights so far and in all (-1 if unknown).
func Fetch(ctx context.Context, progress func(done, total int64)) (string, error) {
	return fetch(ctx, defaultFiles(), progress)
}

func fetch(ctx context.Context, files []hubFile, progress func(done, total int64)) (string, error) {
	dir, err := DefaultDir()
	if err != nil {
		return "", err
	}
	if sound(dir, files) == nil {
		return dir, nil
	}
	hub := strings.TrimRight(cmp.Or(os.Getenv("HF_ENDPOINT"), defaultHub), "/")
	if err := install(ctx, hub+"/"+Default+"/resolve/"+defaultRevision+"/", dir, files, progress); err != nil {
		return "", fmt.Errorf("fetch the embedding model %s: %w", Default, err)
	}
	return dir, nil
}

func install(ctx context.Context, base, dir string, files []hubFile, progress func(done, total int64)) error {
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return err
	}
	scratch, err := os.MkdirTemp(filepath.Dir(dir), ".fetch-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	// The scratch folder is private, whereas an image's builder and its user may differ.
	staged := filepath.Join(scratch, "model")
	for _, file := range files {
		report := func(int64, int64) {}
		if file.name == weightsFile && progress != nil {
			report = progress
		}
		if err := download(ctx, base, staged, file, report); err != nil {
			return fmt.Errorf("%s: %w; try again, set HF_ENDPOINT to a mirror, or give osr a folder with the model", file.name, err)
		}
	}
	if err := sound(staged, files); err != nil {
		return err
	}
	if os.Rename(staged, dir) == nil || sound(dir, files) == nil {
		return nil // Installed, by this process or by another meanwhile.
	}
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	return os.Rename(staged, dir)
}

func download(ctx context.Context, base, dir string, file hubFile, progress func(done, total int64)) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stalled := time.AfterFunc(stallLimit, func() { cancel(fmt.Errorf("the hub sent nothing for %s", stallLimit)) })
	defer stalled.Stop()

	request, err := http.NewRequestWithContext(ctx, http.MethodGet, base+file.name, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answered %s", request.URL.Host, response.Status)
	}

	path := filepath.Join(dir, file.name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	out, err := os.Create(path)
	if err != nil {
		return err
	}
	done, total := int64(0), response.ContentLength
	_, err = io.Copy(io.MultiWriter(out, counter(func(n int) {
		stalled.Reset(stallLimit)
		done += int64(n)
		progress(done, total)
	})), response.Body)
	return errors.Join(err, out.Sync(), out.Close())
}

// A counter is told the size of each write.
type counter func(n int)

func (c counter) Write(p []byte) (int, error) {
	c(len(p))
	return len(p), nil
}

// sound checks a folder against its checksums.
func sound(dir string, files []hubFile) error {
	for _, file := range files {
		if err := verify(dir, file); err != nil {
			return err
		}
	}
	return nil
}

func verify(dir string, file hubFile) error {
	in, err := os.Open(filepath.Join(dir, file.name))
	if err != nil {
		return err
	}
	defer in.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, in); err != nil {
		return err
	}
	if got := hex.EncodeToString(hash.Sum(nil)); got != file.sha256 {
		return fmt.Errorf("%s has the checksum %s instead of %s; check HF_ENDPOINT and any proxy", file.name, got, file.sha256)
	}
	return nil
}
