package folder

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"

	"osr/internal/corpus/document"
)

// DefaultLimit is how many lines Read returns, and how many entries List, unless told.
const DefaultLimit = 100

var errNegative = errors.New("offset and limit cannot be negative")

// A Page is a run of a document's lines.
type Page struct {
	Path string       `json:"path"`
	Date document.Day `json:"date"`
	// Line and EndLine number the first and last line of Text, from 1. Lines counts the document's.
	Line    int    `json:"line"`
	EndLine int    `json:"end_line"`
	Lines   int    `json:"lines"`
	Text    string `json:"text"`
}

// Read returns at most limit lines of a document, starting at line offset, which
// is the line of a hit. An offset of 0 means 1, and a limit of 0 DefaultLimit.
func (f *Folder) Read(name string, offset, limit int) (Page, error) {
	if offset < 0 || limit < 0 {
		return Page{}, errNegative
	}
	file, _, err := f.find(name)
	if err != nil {
		return Page{}, err
	}
	if file.IsDir {
		return Page{}, fmt.Errorf("%.200q is a folder; list it to see its files", name)
	}
	reader := f.Reader()
	defer reader.Close()
	text, err := reader.Text(file)
	if err != nil {
		return Page{}, err
	}
	page := Page{Path: file.Path, Date: document.Date(file.Path, text, file.Changed), Line: max(offset, 1)}
	var chosen []byte
	for line := range bytes.Lines(text) {
		if page.Lines++; page.Lines >= page.Line && page.Lines-page.Line < cmp.Or(limit, DefaultLimit) {
			chosen, page.EndLine = append(chosen, line...), page.Lines
		}
	}
	if page.Line > max(page.Lines, 1) {
		return Page{}, fmt.Errorf("%s ends at line %d; use a lower offset", file.Path, page.Lines)
	}
	page.Text = string(chosen)
	return page, nil
}

// An Entry is a document in a listing.
type Entry struct {
	Path string       `json:"path"`
	Date document.Day `json:"date"`
	Size int64        `json:"bytes"`
}

// A Listing is a run of the documents below a path.
type Listing struct {
	Documents []Entry `json:"documents"`
	// Next is the offset at which the listing goes on, or 0 at its end.
	Next int `json:"next,omitempty"`
}

// List returns at most limit of the documents at or below a path. The offset is 0, or an earlier listing's Next.
func (f *Folder) List(under string, offset, limit int) (Listing, error) {
	if offset < 0 || limit < 0 {
		return Listing{}, errNegative
	}
	files, err := f.Files(under)
	if err != nil {
		return Listing{}, err
	}
	listing, reader := Listing{Documents: []Entry{}}, f.Reader()
	defer reader.Close()
	for i := offset; i < len(files); i++ {
		head, err := reader.Head(files[i])
		if err != nil {
			continue
		}
		if len(listing.Documents) == cmp.Or(limit, DefaultLimit) {
			listing.Next = i
			break
		}
		listing.Documents = append(listing.Documents, Entry{files[i].Path, document.Date(files[i].Path, head, files[i].Changed), files[i].Size})
	}
	return listing, nil
}
