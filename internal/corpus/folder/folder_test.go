package folder

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

func inMemory(files map[string]string) fstest.MapFS {
	tree := fstest.MapFS{}
	for name, text := range files {
		tree[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return tree
}

func listed(t *testing.T, f *Folder) []string {
	t.Helper()
	listing, err := f.List("", 0, 0)
	if err != nil {
		t.Fatal(err)
	}
	var paths []string
	for _, entry := range listing.Documents {
		paths = append(paths, entry.Path)
	}
	return paths
}

func TestGitignore(t *testing.T) {
	files := map[string]string{
		".gitignore":     "\ufeff# comment\r\n*.log\r\n!keep.log\r\n/top.txt\r\nbuild/\r\ndocs/**/draft.md \r\n\\#odd\r\n{a,b}\r\nout/**\r\n!out/ok\r\n!build/back\r\n",
		"sub/.gitignore": "local.txt\n!sub.log\n/here\n",
	}
	kept := []string{"a", "docs/final.md", "keep.log", "local.txt", "out/ok", "sub/build", "sub/deep/here", "sub/sub.log", "sub/top.txt"}
	ignored := []string{
		"a.log", "sub/deep/b.log", "top.txt", "build/back", "docs/draft.md", "docs/x/y/draft.md", "#odd", "{a,b}", "out/x",
		"sub/deep/local.txt", "sub/here", ".env", ".git/config",
	}
	for _, name := range slices.Concat(kept, ignored) {
		files[name] = "text"
	}
	f := New(inMemory(files))
	if got := listed(t, f); !slices.Equal(got, kept) {
		t.Errorf("listed %q, want %q", got, kept)
	}
	for _, name := range ignored {
		if _, err := f.Read(name, 0, 0); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("Read(%q) = %v, want it not to exist", name, err)
		}
	}
}

func TestNothingLeadsOutside(t *testing.T) {
	outer := t.TempDir()
	err := os.CopyFS(outer, inMemory(map[string]string{"secret.txt": "x", "docs/a.md": "a", "docs/.env": "x", "docs/state/result.txt": "x", "docs/b.png": "\x89PNG\x00\x00"}))
	for link, target := range map[string]string{"up.txt": "../secret.txt", "parent": outer, "env.txt": ".env", "loop": "."} {
		err = errors.Join(err, os.Symlink(target, filepath.Join(outer, "docs", link)))
	}
	f, openErr := Open(filepath.Join(outer, "docs"), "state")
	if err := errors.Join(err, openErr); err != nil {
		t.Fatal(err)
	}
	defer f.Close()

	if got := listed(t, f); !slices.Equal(got, []string{"a.md"}) {
		t.Errorf("listed %q, want only a.md", got)
	}
	for _, name := range []string{"../secret.txt", filepath.Join(outer, "secret.txt"), "up.txt", "parent/secret.txt", "env.txt", "loop/a.md", "state/result.txt", "a.md/x"} {
		if _, err := f.Read(name, 0, 0); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("Read(%q) = %v, want it not to exist", name, err)
		}
	}
	if _, err := f.Read("b.png", 0, 0); !errors.Is(err, ErrBinary) {
		t.Errorf("Read of an image = %v, want ErrBinary", err)
	}
}

func TestRead(t *testing.T) {
	long := strings.Repeat(strings.Repeat("x", 999)+"\n", 250) // Longer than the first read.
	f := New(inMemory(map[string]string{"2024-03-05.txt": "one\r\ntwo\r\nthree", "dir/long": long}))

	page, err := f.Read("./2024-03-05.txt", 2, 5)
	if want := (Page{Path: "2024-03-05.txt", Date: "2024-03-05", Line: 2, EndLine: 3, Lines: 3, Text: "two\nthree"}); page != want || err != nil {
		t.Errorf("Read = %+v, %v; want %+v", page, err, want)
	}
	if page, err := f.Read("dir/long", 0, 0); page.EndLine != DefaultLimit || page.Lines != 250 || err != nil {
		t.Errorf("Read by default ends at line %d of %d, %v", page.EndLine, page.Lines, err)
	}
	for want, read := range map[string]func() (Page, error){
		"ends at line 250": func() (Page, error) { return f.Read("dir/long", 251, 0) },
		"negative":         func() (Page, error) { return f.Read("dir/long", -1, 0) },
		"is a folder":      func() (Page, error) { return f.Read("dir", 0, 0) },
	} {
		if _, err := read(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error = %v, want %q", err, want)
		}
	}
}

func TestListPages(t *testing.T) {
	f := New(inMemory(map[string]string{"d/a": "1", "d/b": "\x00\x00\x00", "d/c": "1", "d/e": "1", "other": "1"}))
	first, err := f.List("d", 0, 2)
	if err != nil || len(first.Documents) != 2 || first.Documents[1].Path != "d/c" {
		t.Fatalf("the first page = %+v, %v", first, err)
	}
	if rest, err := f.List("d", first.Next, 2); err != nil || len(rest.Documents) != 1 || rest.Documents[0].Path != "d/e" || rest.Next != 0 {
		t.Errorf("the second page = %+v, %v", rest, err)
	}
}

func FuzzGitignore(f *testing.F) {
	f.Add("*.log\n!a/**\n[a-\n\\", "a/b.log")
	f.Fuzz(func(t *testing.T, file, name string) {
		if len(file)+len(name) > 80 || !fs.ValidPath(name) {
			return
		}
		rules := ignoreRules(nil).with(".", file)
		rules.ignores(name, true)
		if rules.with(".", "!*").ignores(name, false) || !rules.with(".", "*").ignores(name, false) {
			t.Errorf("after %q, the last rule does not decide on %q", file, name)
		}
	})
}
