package document

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
)

func TestDecode(t *testing.T) {
	const want = "Le café coûte 3 €\n“bon”\n"
	wide := func(order unicode.Endianness, mark unicode.BOMPolicy) string {
		encoded, err := unicode.UTF16(order, mark).NewEncoder().String(strings.ReplaceAll(want, "\n", "\r\n"))
		if err != nil {
			t.Fatal(err)
		}
		return encoded
	}
	for name, raw := range map[string]string{
		"UTF-8":            want,
		"byte-order mark":  "\ufeff" + want,
		"CRLF":             strings.ReplaceAll(want, "\n", "\r\n"),
		"CR":               strings.ReplaceAll(want, "\n", "\r"),
		"Windows-1252":     "Le caf\xe9 co\xfbte 3 \x80\n\x93bon\x94\n",
		"decomposed":       "Le cafe\u0301 cou\u0302te 3 €\n“bon”\n",
		"coloured":         "Le \x1b[1;31mcafé\x1b[0m coûte 3 €\n“bon”\n",
		"mixed":            "Le café co\xfbte 3 €\n\x93bon\x94\n",
		"UTF-16LE":         wide(unicode.LittleEndian, unicode.UseBOM),
		"UTF-16BE":         wide(unicode.BigEndian, unicode.UseBOM),
		"UTF-16 with none": wide(unicode.LittleEndian, unicode.IgnoreBOM),
	} {
		if got, ok := Decode([]byte(raw)); string(got) != want || !ok {
			t.Errorf("%s: Decode = %q, %t; want %q", name, got, ok, want)
		}
	}
	for _, raw := range []string{"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR", "\x7fELF\x02\x01\x01\x00\x00\x00", "%PDF-1.7\n1 0 obj"} {
		if _, ok := Decode([]byte(raw)); ok {
			t.Errorf("Decode took %q for text", raw)
		}
	}
}

func TestADateThatCouldMeanTwoDaysIsPointedOut(t *testing.T) {
	for _, tt := range []struct{ name, text, want string }{
		{"a.md", "# Notes\n\nDate: 01/02/2024\n", "a.md:3: 01/02/2024 could be either of two days"},
		{"a.md", "---\ndate: 3.4.24\n---\n", "a.md:2: 3.4.24 could be"},
		{"a.md", "Datum: 15 marca 2020\n", "a.md:1: 15 marca 2020 cannot be read as a day"},
		{"a.md", "Date: 15.03.20\n", "a.md:1: 15.03.20 cannot be read"},
		{"a.md", "Date: 2023-02-30\n", "a.md:1: 2023-02-30 cannot be read"},
		{"a.md", "Created by Ann in 2020\n", "<nil>"},
		{"a.md", "Date: 13/02/2024\n", "<nil>"},
		{"2024-02-01.md", "Date: 01/02/2024\n", "<nil>"},
		{"a.md", "We met on 01/02/2024.\n", "<nil>"},
	} {
		if got := fmt.Sprint(CheckDate(tt.name, []byte(tt.text))); !strings.HasPrefix(got, tt.want) {
			t.Errorf("%q gives %s, want %s", tt.text, got, tt.want)
		}
	}
}

func TestDate(t *testing.T) {
	changed := time.Date(2020, 2, 2, 23, 0, 0, 0, time.UTC)
	for _, tt := range []struct {
		name, text string
		want       Day
	}{
		{"2021-01-01.md", "---\ntitle: A\ndate: \"2024-03-05T10:00:00Z\"\n---\nDate: 2022-01-01\n", "2024-03-05"},
		{"a.md", "+++\ndate = 2024-03-05\n+++\n", "2024-03-05"},
		{"2021-01-01.md", "# Chat\n\nDate: 1:14 pm on 25 May, 2023\n", "2023-05-25"},
		{"a.md", "**Date:** 2023/02/15 (Wed) 01:50\n", "2023-02-15"},
		{"a.txt", "Last updated on Sept. 3rd, 2022\n", "2022-09-03"},
		{"a.txt", "Date: Tue, 7 Jan 2025 09:00:00 +0100\n", "2025-01-07"},
		{"a.txt", "Date: 05.03.2024\n", "2024-03-05"},
		{"a.txt", "Date: 15. März 2020\n", "2020-03-15"},
		{"a.txt", "Date : 15 mars 2020\n", "2020-03-15"},
		{"a.txt", "Fecha: 15 de marzo de 2020\n", "2020-03-15"},
		{"a.txt", "Date: 15-Mar-20\n", "2020-03-15"},
		{"a.txt", "Date: 15. 3. 2020\n", "2020-03-15"},
		{"a.txt", "Datum: 15.03.2020\n", "2020-03-15"},
		{"a.txt", "Date: 12/31/2024\n", "2024-12-31"},
		{"a.txt", "Date: 31/12/2024\n", "2024-12-31"},
		{"a.html", `<head><meta property="article:published_time" content="2024-03-05"></head>`, "2024-03-05"},
		{"a.html", "<p><b>Published:</b> 5 March 2024</p>", "2024-03-05"},
		{"notes/2024/03/05/a.md", "", "2024-03-05"},
		{"standup_20240305.txt", "", "2024-03-05"},
		{"a.txt", "Date: 01/02/2024\n", "2020-02-02"},
		{"a.txt", "Date: 2023-02-30\n", "2020-02-02"},
		{"a.txt", "We shipped on 2024-03-05.\n", "2020-02-02"},
		{"a.txt", strings.Repeat("text\n", 30) + "Date: 2024-03-05\n", "2020-02-02"},
	} {
		if got := Date(tt.name, []byte(tt.text), changed); got != tt.want {
			t.Errorf("Date(%q, %q) = %s, want %s", tt.name, tt.text, got, tt.want)
		}
	}
}

func TestSections(t *testing.T) {
	for _, tt := range []struct {
		name, text string
		want       []Section
	}{
		{"a.md", "# Guide\n\n## Install\n\nRun it.\n```sh\n# not a heading\n```\n\nUse\n---\nCall it.\n## Empty\n", []Section{
			{"Guide > Install", 5, 8, "Run it.\n```sh\n# not a heading\n```"}, {"Guide > Use", 12, 12, "Call it."}, {"Guide > Empty", 13, 13, ""},
		}},
		{"a.md", "---\ntitle: \"Plans\"\n---\n# May\nRest.\n", []Section{{"Plans", 2, 3, "title: \"Plans\"\n---"}, {"Plans > May", 5, 5, "Rest."}}},
		{"src/a.py", "\n# a comment\nx = 1\n", []Section{{"src/a.py", 2, 3, "# a comment\nx = 1"}}},
		{"a.html", "<title>Shop</title><style>p {}</style>\n<h1>Caf&eacute;\n<b>menu</b></h1><script>var x\n</script>\n<p>Tea <i>or</i>\nmilk</p><table><tr><td>1</td><td>2</td></tr>",
			[]Section{{"Shop > Café menu", 5, 6, "Tea or milk\n1 2"}}},
		{"a.csv", "Sales\nid;name\n1;Ann\n", []Section{{"a.csv", 1, 1, "Sales"}, {"id;name", 3, 3, "1;Ann"}}},
		{"a.jsonl", `{"who":"Zo\u00eb","tags":["a","b"],"note":{"text":"x\ny"}}` + "\nbroken {\n", []Section{{"a.jsonl", 1, 2, "who: Zoë; tags: a; b; text: x y\nbroken {"}}},
		{"empty.md", "\n\n", nil},
	} {
		if got := Sections(tt.name, []byte(tt.text)); !reflect.DeepEqual(got, tt.want) {
			t.Errorf("Sections(%q, %q) =\n%#v, want\n%#v", tt.name, tt.text, got, tt.want)
		}
	}
}

func FuzzDocument(f *testing.F) {
	for _, seed := range []string{
		"---\ntitle: A\ndate: 2024-03-05\n---\n# B\n\ntext\n===\n```\n", "<h1>A</h1><pre>b&#10;c\nd</pre><script/>e", "a,b\r\n1,2\r\n",
		`{"a":[1,{"b":"\ud800"}]}`, "\xff\xfea\x00\n\x00", strings.Repeat("Long. ", 2000), strings.Repeat("語", 3000), strings.Repeat("a line\n\n", 1500),
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, raw []byte) {
		text, ok := Decode(raw)
		if !ok {
			return
		}
		lines := strings.Count(string(text), "\n") + 1
		for _, name := range []string{"a.md", "a.txt", "a.html", "a.csv", "a.jsonl"} {
			if _, err := ParseDay(string(Date(name, text, time.Unix(0, 0)))); err != nil {
				t.Errorf("%s: %v", name, err)
			}
			var kept strings.Builder
			for _, s := range Sections(name, text) {
				if s.Line < 1 || s.Line > s.EndLine || s.EndLine > lines || len(s.Text) > sectionSize || !utf8.ValidString(s.Title+" "+s.Text) {
					t.Errorf("%s: a bad section of %d lines: %#v", name, lines, s)
				}
				for _, passage := range s.Passages() {
					kept.WriteString(strings.TrimPrefix(passage, s.Title+"\n"))
				}
			}
			if squeeze := func(s string) string { return strings.Join(strings.Fields(s), "") }; name == "a.txt" && squeeze(kept.String()) != squeeze(string(text)) {
				t.Errorf("the passages of %q hold %q", text, kept.String())
			}
		}
	})
}
