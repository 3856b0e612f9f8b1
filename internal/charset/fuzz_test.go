package charset

import (
	"testing"
	"unicode/utf8"
)

func FuzzDecode(f *testing.F) {
	for _, seed := range []string{"\xef\xbb\xbfa", "\xff\xfea\x00\x3d\xd8", "\x00a\x00b", "caf\xe9", "é\xe9"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if text, err := Decode(data); err == nil && !utf8.Valid(text) {
			t.Errorf("decoded as %q, which is not UTF-8", text)
		}
	})
}
