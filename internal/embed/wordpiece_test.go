package embed

import (
	"slices"
	"strings"
	"testing"

	"osr/internal/embed/embedtest"
)

func testTokenizer(t testing.TB) (*tokenizer, map[int32]string) {
	tiny := embedtest.Write(t, embedtest.Tiny, "un", "una", "##ble", "cafe", "$", "'", "—", "[", "]", "東", "京", "sep")
	pieces := map[int32]string{}
	for piece, id := range tiny.Vocab {
		pieces[int32(id)] = piece
	}
	return tokenizerOf(t, open(t, tiny.Dir)), pieces
}

func TestWordPiece(t *testing.T) {
	tokenizer, pieces := testTokenizer(t)
	tests := []struct{ name, text, want string }{
		{"nothing", " \n", ""},
		{"the longest piece first", "unable", "una ##ble"},
		{"case and accents go", "CAFÉ cafe\u0301", "cafe cafe"},
		{"punctuation stands alone", "a'b$c—d", "a ' b $ c — d"},
		{"other symbols do not", "a£b c", "[UNK] c"},
		{"ideographs stand alone", "a東京b", "a 東 京 b"},
		{"invisible characters go", "ca\u200b\x00\x0c\xfffe", "cafe"},
		{"any space divides", "a\u00a0b\u2028c\td", "a b c d"},
		{"a special token as written", "a[SEP]b [sep]", "a [SEP] b [ sep ]"},
		{"too long a word", strings.Repeat("a", maxWord+1) + " b", "[UNK] b"},
		{"cut within a word", "a " + strings.Repeat("b", maxWord), "a b" + strings.Repeat(" ##b", 8)},
	}
	for _, tt := range tests {
		var got []string
		for _, id := range tokenizer.encode(tt.text, 12) {
			got = append(got, pieces[id])
		}
		if want := strings.Fields("[CLS] " + tt.want + " [SEP]"); !slices.Equal(got, want) {
			t.Errorf("%s: %q gives %q, want %q", tt.name, tt.text, got, want)
		}
	}
}

func FuzzWordPiece(f *testing.F) {
	tokenizer, pieces := testTokenizer(f)
	f.Add("Unable to [SEP] café\xff 東京—한국", uint8(5))
	f.Fuzz(func(t *testing.T, text string, room uint8) {
		whole := tokenizer.encode(text, 1<<30)
		if slices.ContainsFunc(whole, func(id int32) bool { return pieces[id] == "" }) {
			t.Fatalf("a token of %v is not in the vocabulary", whole)
		}
		inner := whole[1 : len(whole)-1]
		want := slices.Concat([]int32{tokenizer.first}, inner[:min(len(inner), int(room))], []int32{tokenizer.last})
		if got := tokenizer.encode(text, int(room)+2); !slices.Equal(got, want) {
			t.Errorf("with room for %d, tokens = %v, want %v", room, got, want)
		}
		if got := tokenizer.encode(text+" "+text, 1<<30); !slices.Equal(got[1:len(got)-1], slices.Concat(inner, inner)) {
			t.Errorf("the text twice gives %v, and once %v", got, whole)
		}
	})
}
