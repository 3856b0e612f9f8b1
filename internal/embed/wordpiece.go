package embed

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// maxWord is the length in characters above which a word is unknown, whatever its pieces.
const maxWord = 100

// A tokenizer cuts text into WordPiece tokens, as Hugging Face's BERT tokenizer does.
type tokenizer struct {
	// starts holds the pieces that begin a word, and rests those that continue one, without their "##".
	starts, rests map[string]int32
	// specials are the tokens, such as [SEP], that are recognised as they stand.
	specials                       []string
	first, last, unknown           int32
	lowercase, unaccent, splitHans bool
}

func loadTokenizer(dir string, s shape) (*tokenizer, error) {
	var file struct {
		Added []struct {
			ID      int32
			Content string
		} `json:"added_tokens"`
		Normalizer struct {
			Type      string
			Lowercase bool
			Unaccent  *bool `json:"strip_accents"`
			SplitHans bool  `json:"handle_chinese_chars"`
		}
		Model struct{ Vocab map[string]int32 }
	}
	// Other tokenizers have a vocabulary of another form, so their type is the better error.
	err := readJSON(dir, tokenizerFile, &file)
	if kind := file.Normalizer.Type; kind != "BertNormalizer" && (err == nil || kind != "") {
		return nil, unsupported(tokenizerFile, "a tokenizer other than BERT's WordPiece")
	}
	if err != nil {
		return nil, err
	}
	t := &tokenizer{
		starts:    file.Model.Vocab,
		rests:     map[string]int32{},
		lowercase: file.Normalizer.Lowercase || s.Lowercase,
		unaccent:  *cmp.Or(file.Normalizer.Unaccent, &file.Normalizer.Lowercase),
		splitHans: file.Normalizer.SplitHans,
	}
	for name, id := range map[string]*int32{"[CLS]": &t.first, "[SEP]": &t.last, "[UNK]": &t.unknown} {
		var ok bool
		if *id, ok = t.starts[name]; !ok {
			return nil, fmt.Errorf("%s: the vocabulary lacks %s", tokenizerFile, name)
		}
	}
	for _, added := range file.Added {
		if !strings.HasPrefix(added.Content, "[") {
			return nil, unsupported(tokenizerFile, "the added token %q", added.Content)
		}
		t.starts[added.Content] = added.ID
		t.specials = append(t.specials, added.Content)
	}
	for piece, id := range t.starts {
		if id < 0 || int(id) >= s.Words {
			return nil, fmt.Errorf("%s: token %q has the id %d, outside the model's %d", tokenizerFile, piece, id, s.Words)
		}
		if rest, ok := strings.CutPrefix(piece, "##"); ok {
			t.rests[rest] = id
		}
	}
	return t, nil
}

// encode returns at most limit tokens, the first and last being the markers. It reads no more text than it needs.
func (t *tokenizer) encode(text string, limit int) []int32 {
	c := cutter{tokenizer: t, ids: []int32{t.first}}
	for text != "" && len(c.ids) < limit-1 {
		r, size := utf8.DecodeRuneInString(text)
		if special := t.specialAt(text); special != "" {
			c.endWord()
			c.ids, size = append(c.ids, t.starts[special]), len(special)
		} else {
			c.normalise(r, text[:size])
		}
		text = text[size:]
	}
	c.endWord()
	return append(c.ids[:min(len(c.ids), limit-1)], t.last)
}

func (t *tokenizer) specialAt(text string) string {
	if text[0] == '[' {
		for _, special := range t.specials {
			if strings.HasPrefix(text, special) {
				return special
			}
		}
	}
	return ""
}

// A cutter holds the tokens of a text so far, and the word that is being read.
type cutter struct {
	*tokenizer
	ids    []int32
	word   []byte
	length int
}

// normalise takes one character, as a rune and as it was written.
func (c *cutter) normalise(r rune, written string) {
	switch {
	case r == ' ' || r == '\t' || r == '\n' || r == '\r':
		c.endWord()
	case r > ' ' && r < unicode.MaxASCII:
		c.add(r)
	case r == utf8.RuneError || unicode.In(r, unicode.Cc, unicode.Cf, unicode.Co):
	case unicode.IsSpace(r):
		c.endWord()
	default:
		if c.splitHans && isHan(r) {
			c.endWord()
			defer c.endWord()
		}
		if !c.unaccent {
			c.add(r)
			return
		}
		for _, part := range norm.NFD.String(written) {
			if !unicode.Is(unicode.Mn, part) {
				c.add(part)
			}
		}
	}
}

// add extends the word. Punctuation is a word of its own.
func (c *cutter) add(r rune) {
	if unicode.IsPunct(r) || r < utf8.RuneSelf && unicode.IsSymbol(r) {
		c.endWord()
		defer c.endWord()
	}
	if c.lowercase {
		r = unicode.ToLower(r)
	}
	c.length++
	if c.length <= maxWord {
		c.word = utf8.AppendRune(c.word, r)
	}
}

// endWord cuts the word into the longest pieces that the vocabulary has, from the left.
func (c *cutter) endWord() {
	word, known, before := c.word, c.length <= maxWord, len(c.ids)
	c.word, c.length = c.word[:0], 0
	for pieces := c.starts; known && len(word) > 0; pieces = c.rests {
		known = false
		for end := len(word); end > 0 && !known; end-- {
			if id, ok := pieces[string(word[:end])]; ok {
				c.ids, word, known = append(c.ids, id), word[end:], true
			}
		}
	}
	if !known {
		c.ids = append(c.ids[:before], c.unknown)
	}
}

// isHan reports whether r is in the blocks of ideographs that the reference treats as words.
func isHan(r rune) bool {
	return 0x4E00 <= r && r <= 0x9FFF || 0x3400 <= r && r <= 0x4DBF || 0xF900 <= r && r <= 0xFAFF ||
		0x20000 <= r && r <= 0x2A6DF || 0x2A700 <= r && r <= 0x2B81F || 0x2B920 <= r && r <= 0x2CEAF ||
		0x2F800 <= r && r <= 0x2FA1F
}
